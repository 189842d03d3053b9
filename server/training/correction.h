#pragma once

#include "server/model/model.h"
#include "server/training/learn.h"

namespace scorenet {

// Learns rows as a linear change to the model's logits. Each weight is anchored by its stiffness, so what
// many old rows taught hardly moves, and a new word or level is learned at once. The average old row keeps
// its score, and constrained fields their effect. `logits` are the model's for the lesson's rows.
absl::StatusOr<Learned> Correct(const Model& model, const Lesson& lesson, const Matrix& logits,
                                const Resources& resources);

}  // namespace scorenet
