#pragma once

#include <cstdint>
#include <vector>

#include "server/kernels/optimize.h"
#include "server/network/group_gains.h"
#include "server/network/input_statistics.h"
#include "server/network/network.h"

namespace scorenet {

enum class OptimizerKind { kAdamW, kSgd };

struct Penalties {
  // The L2 penalty for SGD, and the decoupled decay for AdamW: of dense weights, of ungrouped sparse ones,
  // and of the free parameters of groups.
  float dense_decay = 0;
  float ungrouped_decay = 0;
  float group_decay = 0;
  // An L1 penalty on the last. It keeps a field's effect flat but where the rows show a step, as a tree does.
  float group_sparsity = 0;
  bool learns_gains = false;
};

// Moves a network's weights along its gradient. Grouped inputs are learned through a Basis. Of the other
// sparse inputs only those in the batch are stepped, so a step costs the non-zeros and not the width.
class Optimizer {
 public:
  // The layout, statistics and network must outlive this. A group's present weights are taken as its free
  // parameters, unless the network `is_trained`: then those are found that give its weights.
  Optimizer(OptimizerKind method, Penalties penalties, const InputLayout& layout,
            const InputStatistics& statistics, Network& network, bool is_trained = false);

  // Where the backward pass writes.
  Network& gradient() { return gradient_; }

  void Update(const SparseRows& batch, float rate);

  // Applies the decay that ungrouped sparse weights owe. Call it several times an epoch.
  void Settle();

 private:
  // Calls `visit(layer, gradient, mean, square)` for each layer.
  template <typename Visit>
  void ForEachLayer(const Visit& visit);
  Step StepOf(float rate, float decay = 0, float sparsity = 0) const;
  void UpdateGroups(const Parameters& sparse, float rate, Layer& layer);
  std::span<const uint32_t> UngroupedRowsIn(const SparseRows& batch);
  Reparameterization BasisOf(size_t group, const Layer& layer) const;
  Matrix& FreeOf(const Layer& layer) { return &layer == &network_.linear ? linear_free_ : first_free_; }
  // Derives a group's weights from its free parameters, once these obey its constraint.
  void Derive(size_t group, size_t free_row, Layer& layer);
  void DeriveAll(Layer& layer);
  void WeightsToFree(size_t group, std::span<float> values, const Layer& layer) const;

  OptimizerKind method_;
  Penalties penalties_;
  const InputLayout& layout_;
  const InputStatistics& statistics_;
  Network& network_;
  Network gradient_;
  Network mean_;
  Network square_;
  GroupGains gains_;
  Matrix first_free_;
  Matrix linear_free_;
  // By sparse input: whether it is in a group, or already in loose_rows_.
  std::vector<uint8_t> listed_;
  std::vector<uint32_t> ungrouped_rows_;
  bool steps_every_row_ = false;
  double pending_decay_ = 1;
  double beta1_power_ = 1;
  double beta2_power_ = 1;
};

}  // namespace scorenet
