#pragma once

#include <vector>

#include "server/training/learners/network_learner.h"

namespace scorenet {

struct FittedEnsemble {
  Ensemble ensemble;
  // The held-out rows, and their calibrated out-of-fold logits.
  std::vector<uint32_t> held_out;
  Matrix held_out_logits;
  std::vector<EpochLoss> curve;
  // Empty with under kFewRows rows.
  std::vector<FoldPart> folds;
};

// Fits the networks, then linear models with the networks' logits as offsets, and stacks them on held-out
// rows, which also calibrates. `data.targets` include the class weights; `calibration_targets` do not.
absl::StatusOr<FittedEnsemble> FitEnsemble(const TrainingData& data, const Targets& calibration_targets,
                                           const Hyperparameters& parameters, const Resources& resources);

}  // namespace scorenet
