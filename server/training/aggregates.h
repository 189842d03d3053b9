#pragma once

#include "scorenet/v1/version.pb.h"
#include "server/analysis/evaluator.h"
#include "server/training/encode_all.h"
#include "server/training/learn.h"

namespace scorenet {

// Gives the means and the stiffness a 0 for each input that they lack. New inputs follow the old ones of
// their kind.
void GrowStatistics(const InputLayout& before, const InputLayout& after, stored::Statistics& statistics);

// Adds the rows to the stiffness of the inputs, which holds an Update back from undoing what they taught.
void AddStiffness(const InputLayout& layout, const EncodedStock& rows, const Targets& targets,
                  stored::Statistics& statistics);

// Keeps in the model, and in its record, all the aggregates of its rows that come from their scores.
// `held_out` has the scores of the rows that `learned` held out.
void RecordAggregates(const EncodedSet& set, const Targets& targets, const Learned& learned,
                      const Assessment& held_out, Model& model, v1::VersionInfo& info);

}  // namespace scorenet
