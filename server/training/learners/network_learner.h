#pragma once

#include <vector>

#include "server/training/learners/network_trainer.h"

namespace scorenet {

// The part that was fitted without one fold, and that fold's rows.
struct FoldPart {
  PartHandle part;
  std::vector<uint32_t> held_out;
};

struct FittedNetworks {
  PartHandle part;
  // Out-of-fold logits, [rows, outputs]. A row that no network held out gets 0, or in-sample logits if there
  // are wide inputs, since the linear models need an offset for every row.
  Matrix logits;
  // The mean over the networks.
  std::vector<EpochLoss> curve;
  // Empty with under kFewRows rows.
  std::vector<FoldPart> folds;
  // A factor on the logits: below 1 if there are too few rows to calibrate on.
  float max_slope = 1;
};

// Trains the networks side by side, each holding out one fold. The result does not depend on the threads.
absl::StatusOr<FittedNetworks> FitNetworks(const TrainingData& data, const Hyperparameters& parameters,
                                           const Folds& folds, const Resources& resources);

}  // namespace scorenet
