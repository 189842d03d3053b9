#pragma once

#include <vector>

#include "server/training/learners/network_trainer.h"
#include "server/training/learners/screening.h"

namespace scorenet {

struct FittedNetworks {
  PartHandle part;
  // Out-of-fold logits, [rows, outputs]. A row that no network held out gets 0, or in-sample logits if there
  // are wide inputs, since the linear models need an offset for every row.
  Matrix logits;
  // The mean over the networks.
  std::vector<EpochLoss> curve;
  // The network that was fitted without each fold. Empty with under kFewRows rows.
  std::vector<PartHandle> folds;
  // A factor on the logits: below 1 if there are too few rows to calibrate on.
  float max_slope = 1;
};

// A network that is only a bias: the classes' rates.
FittedNetworks FitBias(const TrainingData& data);

// Trains the networks side by side, each holding out one fold. The result does not depend on the threads.
// With `screened`, each fold has only those inputs.
absl::StatusOr<FittedNetworks> FitNetworks(const TrainingData& data, const Hyperparameters& parameters,
                                           const Folds& folds, const Resources& resources,
                                           std::span<const ScreenedInputs> screened = {});

}  // namespace scorenet
