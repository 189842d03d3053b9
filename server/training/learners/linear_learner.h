#pragma once

#include <vector>

#include "server/model/linear_part.h"
#include "server/training/learners/folds.h"
#include "server/training/learners/stacking.h"
#include "server/training/learners/training_data.h"

namespace scorenet {

// Three linear models of the wide inputs, whose errors differ enough that stacking beats each: logistic
// regression, the same on naive-Bayes log-count ratios (NBSVM; Wang and Manning, 2012), and naive Bayes.
struct FittedLinearModels {
  // Each [wide inputs, outputs], fitted on all the rows.
  std::vector<Matrix> weights;
  // For the rows of the held-out folds, in order.
  std::vector<BaseLogits> held_out;
};

// Fits them with `logits`, [rows, outputs], as offsets: once on all the rows, and once without each of the
// first `held_out_folds` folds.
absl::StatusOr<FittedLinearModels> FitLinearModels(const TrainingData& data, Matrix logits,
                                                   const Folds& folds, size_t held_out_folds, uint64_t seed,
                                                   const Resources& resources);

}  // namespace scorenet
