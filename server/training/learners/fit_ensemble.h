#pragma once

#include <vector>

#include "server/training/learners/network_learner.h"

namespace scorenet {

struct FittedEnsemble {
  Ensemble ensemble;
  // Rows, and their calibrated logits from parts that did not train on them.
  std::vector<uint32_t> held_out;
  Matrix held_out_logits;
  std::vector<EpochLoss> curve;
  // Empty with few rows.
  std::vector<FoldPart> folds;
};

// Fits the networks, then linear terms on what they leave unexplained, and stacks them on held-out rows,
// which also calibrates. The data's targets carry the weights to train with, and `calibration_targets` the
// real ones.
absl::StatusOr<FittedEnsemble> FitEnsemble(const TrainingData& data, const Targets& calibration_targets,
                                           const Hyperparameters& parameters, const Resources& resources);

}  // namespace scorenet
