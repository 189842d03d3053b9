#pragma once

#include <vector>

#include "server/model/model.h"
#include "server/training/learn.h"

namespace scorenet {

// The positions of the fields whose contributions do not clearly lower the loss of rows that were held out.
// Text, and fields that the caller has constrained, are never among them.
std::vector<uint32_t> FindUninformativeFields(const Model& model, const EncodedStock& inputs,
                                              const Targets& targets, std::span<const FoldNetwork> folds);

}  // namespace scorenet
