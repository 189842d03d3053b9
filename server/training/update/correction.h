#pragma once

#include "server/analysis/scored_rows.h"
#include "server/model/model.h"
#include "server/training/learners/fit_ensemble.h"

namespace scorenet {

// Learns rows as a linear change to the model's logits. Each weight is anchored by its precisions, so what
// many old rows taught hardly moves, and a new word or level is learned at once. The average old row keeps
// its score, and constrained fields their effect. `logits` are the model's for the lesson's rows.
absl::StatusOr<Ensemble> Correct(const Model& model, const TrainingData& data, const Matrix& logits,
                                 const Resources& resources);

// Statistics.contradicted after a correction with these rows, which have the model's scores before it. Pooled
// with the old rows, they would flatten the slope of the outcome on the score by this share: by none if they
// are like the old rows, or new to the model, or picked by class; by twice their share of all rows if their
// labels are reversed.
double ShareContradicted(const stored::Statistics& statistics, const ScoredRows& scored);

}  // namespace scorenet
