#pragma once

#include <string>

#include "server/training/encode_all.h"
#include "server/training/train.h"

namespace scorenet {

// Prevents leakage between training and held-out rows: merges duplicates, expands frequency counts into rows,
// drops copies of validation rows, and gives related rows one group in `targets`. `group_field` may be empty.
// What was done is added to `info`.
absl::Status ArrangeRelatedRows(const TrainingJob& job, const Model& model, const std::string& group_field,
                                EncodedTrainingSet& set, Targets& targets, v1::VersionInfo& info);

}  // namespace scorenet
