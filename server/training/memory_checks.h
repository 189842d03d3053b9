#pragma once

#include "server/training/encode_all.h"
#include "server/training/learners/hyperparameters.h"

// Keeps a training within its memory budget.
namespace scorenet {

// The most wide inputs that a field may have.
size_t MaxWideInputs(size_t outputs);

// RESOURCE_EXHAUSTED if the networks would not fit in memory to train, or would be too large to store.
absl::Status CheckMemory(const Hyperparameters& parameters, const EncodedTrainingSet& set,
                         const InputLayout& layout, size_t outputs, const Resources& resources);

}  // namespace scorenet
