#pragma once

#include <vector>

#include "server/analysis/skill.h"
#include "server/network/ensemble.h"
#include "server/training/member.h"
#include "server/training/resources.h"

namespace scorenet {

// A network, and the rows that it did not train on.
struct FoldNetwork {
  Network network;
  std::vector<uint32_t> held_out;
};

struct Learned {
  Ensemble ensemble;
  // Rows, and their calibrated logits from networks that did not train on them.
  std::vector<uint32_t> held_out;
  Matrix held_out_logits;
  std::vector<EpochLoss> curve;
  // Empty with few rows.
  std::vector<FoldNetwork> folds;
};

// Trains the members, then the wide weights on what the members leave unexplained, then the calibration.
// The lesson's targets carry the weights to train with, and `calibration_targets` those of the real world.
absl::StatusOr<Learned> Learn(const Lesson& lesson, const Targets& calibration_targets, const Recipe& recipe,
                              const Resources& resources);

}  // namespace scorenet
