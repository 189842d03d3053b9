#pragma once

#include <string>

#include "server/training/encode_all.h"
#include "server/training/train.h"

namespace scorenet {

// Arranges the rows so that held-out ones are as new to a model as fresh rows would be. Copies become one
// row, counts become rows, copies of validation rows are dropped, and rows that belong together get one group
// in `targets`. `group_field` may be empty. What was done is added to `info`.
absl::Status ArrangeRelatedRows(const TrainingJob& job, const Model& model, const std::string& group_field,
                                EncodedTrainingSet& set, Targets& targets, v1::VersionInfo& info);

}  // namespace scorenet
