#pragma once

#include "server/training/encode_all.h"
#include "server/training/learners/hyperparameters.h"

namespace scorenet {

// The most wide inputs that a field may have.
size_t MaxWideInputs(size_t outputs);

// RESOURCE_EXHAUSTED if the recipe's members cannot be trained on the set in the memory, or stored.
absl::Status CheckMemory(const Hyperparameters& parameters, const EncodedTrainingSet& set,
                         const InputLayout& layout, size_t outputs, const Resources& resources);

}  // namespace scorenet
