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
  // [rows, outputs]: each row's logits from the networks that held it out. Where none did, they are 0, unless
  // there are wide inputs, whose learner needs them all.
  Matrix logits;
  // The mean over the networks.
  std::vector<EpochLoss> curve;
  // Empty with few rows.
  std::vector<FoldPart> folds;
  // Below 1 if there are too few rows to calibrate on, and the logits must be scaled down by this much.
  float max_slope = 1;
};

// Trains the networks side by side, each holding out one fold. The result does not depend on the threads.
absl::StatusOr<FittedNetworks> FitNetworks(const TrainingData& data, const Hyperparameters& parameters,
                                           const Folds& folds, const Resources& resources);

}  // namespace scorenet
