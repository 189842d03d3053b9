#pragma once

#include "server/analysis/scored_rows.h"
#include "server/model/model.h"
#include "server/training/learners/fit_ensemble.h"

namespace scorenet {

// Fits a linear correction to `logits`, the model's for `data`. Each weight's Gaussian prior is as tight as
// its stored precision, so well-supported weights barely move while a new word or level is learned at once.
// The mean logit of the old rows, and the effects of monotonic fields, do not change.
absl::StatusOr<Ensemble> Correct(const Model& model, const TrainingData& data, const Matrix& logits,
                                 const Resources& resources);

// The new Statistics.contradicted, from the rows' scores before the correction: the fraction by which pooling
// them with the old rows would flatten the regression slope of outcome on score. It is 0 for rows like the
// old ones, new to the model or sampled by class; for flipped labels, twice their share of all rows.
double ShareContradicted(const stored::Statistics& statistics, const ScoredRows& scored);

}  // namespace scorenet
