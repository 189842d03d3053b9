#pragma once

#include "scorenet/v1/version.pb.h"
#include "server/analysis/evaluator.h"
#include "server/training/encode_all.h"
#include "server/training/learners/fit_ensemble.h"

// The statistics of the training rows that a model stores for updates, drift and explanations.
namespace scorenet {

// Pads the means and precisions with 0 for new inputs, which follow the old ones of their kind.
void GrowStatistics(const InputLayout& before, const InputLayout& after, stored::Statistics& statistics);

// For each row x, precision[i] += weight * |x[i]| * sum_j |x[j]|. High precision resists later updates.
void AddPrecisions(const InputLayout& layout, const EncodedDataset& rows, const Targets& targets,
                   stored::Statistics& statistics);

// Records what depends on the scores: base rates, skill, the drift reference, field importance and leaks.
// `held_out` has the scores of the rows that `fitted` held out.
void RecordStatistics(const EncodedTrainingSet& set, const Targets& targets, const FittedEnsemble& fitted,
                      const ScoredDataset& held_out, Model& model, v1::VersionInfo& info);

}  // namespace scorenet
