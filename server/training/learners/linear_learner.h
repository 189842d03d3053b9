#pragma once

#include "server/training/stacking/candidate.h"
#include "server/training/stacking/folds.h"
#include "server/training/stacking/training_data.h"

namespace scorenet {

// Three linear models of the wide inputs, whose errors differ enough that stacking beats each: logistic
// regression, the same on naive-Bayes log-count ratios (NBSVM; Wang and Manning, 2012), and naive Bayes. They
// are fitted with `logits`, [rows, outputs], as offsets: once on all the rows, and once without each of the
// first `held_out_folds` folds. In an update, the model's own linear terms are a fourth.
absl::StatusOr<Candidate> FitLinearTerms(const TrainingData& data, Matrix logits, const Folds& folds,
                                         size_t held_out_folds, uint64_t seed, const Resources& resources);

}  // namespace scorenet
