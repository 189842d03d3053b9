#pragma once

#include "scorenet/v1/settings.pb.h"
#include "server/network/loss.h"
#include "server/network/network.h"
#include "server/network/optimizer.h"

namespace scorenet {

// The hyperparameters for training an ensemble of networks (its members).
struct Hyperparameters {
  Architecture architecture;
  Loss loss = Loss::kCrossEntropy;
  OptimizerKind method = OptimizerKind::kAdamW;
  float rate = 0;
  Penalties penalties;
  float dropout = 0;
  size_t batch_rows = 0;
  size_t epochs = 0;
  // Early stopping, in epochs without improvement. 0 runs every epoch.
  size_t patience = 0;
  size_t members = 1;
  // Random restarts: a single member is the best of this many.
  size_t starts = 1;
  // Cross-validation folds; each member holds one out.
  size_t folds = 0;
  bool calibrates = true;
  // Whether boosted trees may join the networks.
  bool tries_trees = false;
  // Whether many rows were copies of others, as fresh rows then may be.
  bool rows_recur = false;
  // Whether a pre-trained encoder only embeds, and is not fine-tuned.
  bool is_frozen = false;
  uint64_t seed = 0;
};

// Whether the settings leave every hyperparameter to Scorenet, except perhaps asking for no hidden layer.
bool IsAutomatic(const v1::Settings& settings);

// The settings, with defaults that suit the size and shape of the data.
Hyperparameters ChooseHyperparameters(const v1::Settings& settings, const InputLayout& layout,
                                      const Targets& targets);

}  // namespace scorenet
