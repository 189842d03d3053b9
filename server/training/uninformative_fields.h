#pragma once

#include <vector>

#include "server/model/model.h"
#include "server/training/learners/fit_ensemble.h"

namespace scorenet {

// The positions of the fields whose contributions do not clearly lower the loss of rows that were held out.
// Text, and fields that the caller has constrained, are never among them.
std::vector<uint32_t> FindUninformativeFields(const Model& model, const EncodedDataset& inputs,
                                              const Targets& targets, std::span<const FoldEnsemble> folds);

}  // namespace scorenet
