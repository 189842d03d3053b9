#pragma once

#include <vector>

#include "server/training/learners/network_learner.h"

namespace scorenet {

// The parts that were fitted without one fold, and that fold's rows. It has no linear terms.
struct FoldEnsemble {
  Ensemble ensemble;
  std::vector<uint32_t> held_out;
};

struct FittedEnsemble {
  Ensemble ensemble;
  // The held-out rows, and their calibrated out-of-fold logits.
  std::vector<uint32_t> held_out;
  Matrix held_out_logits;
  std::vector<EpochLoss> curve;
  // Empty with under kFewRows rows.
  std::vector<FoldEnsemble> folds;
  std::vector<v1::PartInfo> parts;
  // The fields, or dense inputs, that no network reads.
  std::vector<uint32_t> screened_out;
};

// Fits the networks, then trees, then linear models with the networks' logits as offsets, then any
// transformer, and stacks them on held-out rows, which also calibrates. `data.targets` include the class
// weights; `targets` do not.
absl::StatusOr<FittedEnsemble> FitEnsemble(const TrainingData& data, const Targets& targets,
                                           const Hyperparameters& parameters, const Resources& resources);

}  // namespace scorenet
