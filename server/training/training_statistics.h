#pragma once

#include "scorenet/v1/version.pb.h"
#include "server/analysis/evaluator.h"
#include "server/training/encode_all.h"
#include "server/training/learners/fit_ensemble.h"

namespace scorenet {

// Gives the means and the precisions a 0 for each input that they lack. New inputs follow the old ones of
// their kind.
void GrowStatistics(const InputLayout& before, const InputLayout& after, stored::Statistics& statistics);

// Adds the rows to the precisions of the inputs, which holds an Update back from undoing what they taught.
void AddPrecisions(const InputLayout& layout, const EncodedDataset& rows, const Targets& targets,
                   stored::Statistics& statistics);

// Keeps in the model, and in its record, all the aggregates of its rows that come from their scores.
// `held_out` has the scores of the rows that `learned` held out.
void RecordStatistics(const EncodedTrainingSet& set, const Targets& targets, const FittedEnsemble& fitted,
                      const ScoredDataset& held_out, Model& model, v1::VersionInfo& info);

}  // namespace scorenet
