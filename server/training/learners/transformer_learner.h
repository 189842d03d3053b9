#pragma once

#include "server/training/learners/hyperparameters.h"
#include "server/training/stacking/candidate.h"
#include "server/training/stacking/folds.h"
#include "server/training/stacking/training_data.h"

namespace scorenet {

// Fine-tunes the pre-trained encoder or, if it is frozen, fits a head to its embeddings. An update keeps the
// transformer that it starts from, and only weighs it anew. The logits are those of the model as it is
// served. `held_out` are the stack's rows, starting with those of the first fold; `targets` have no class
// weights.
absl::StatusOr<Candidate> FitTransformer(const TrainingData& data, const Targets& targets,
                                         const Hyperparameters& parameters, const Folds& folds,
                                         std::span<const uint32_t> held_out, const Resources& resources);

}  // namespace scorenet
