#pragma once

#include "server/model/transformer_part.h"
#include "server/training/stacking/training_data.h"

namespace scorenet {

struct FineTuned {
  TunedWeights weights;
  TransformerHead head;
};

// Trains the upper blocks of `base`, and a head, on the tokens of these rows. It needs no settings.
absl::StatusOr<FineTuned> FineTune(const Bert& base, const TrainingData& data, std::span<const uint32_t> rows,
                                   uint64_t seed, const Resources& resources);

}  // namespace scorenet
