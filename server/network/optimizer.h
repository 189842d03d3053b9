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
  // Weight decay (L2 for SGD, decoupled for AdamW) on dense weights, on ungrouped sparse ones, and on the
  // free parameters of groups.
  float dense_decay = 0;
  float ungrouped_decay = 0;
  float group_decay = 0;
  // L1 on groups' free parameters. As in a fused lasso, a field's effect stays flat between real steps.
  float group_sparsity = 0;
  bool learns_gains = false;
};

// SGD or AdamW for one network. Grouped inputs are learned through a Reparameterization. Other sparse inputs
// are updated lazily, only when in the batch, so a step's cost follows the non-zeros and not the width.
class Optimizer {
 public:
  // The layout, statistics and network must outlive this. If `is_trained`, the groups' free parameters are
  // solved for from the current weights; otherwise those weights are taken as the free parameters.
  Optimizer(OptimizerKind method, Penalties penalties, const InputLayout& layout,
            const InputStatistics& statistics, Network& network, bool is_trained = false);

  // Where the backward pass writes.
  Network& gradient() { return gradient_; }

  void Update(const SparseRows& batch, float rate);

  // Applies the deferred weight decay of the ungrouped sparse weights. Call it several times an epoch.
  void ApplyPendingDecay();

 private:
  // Calls `visit(layer, gradient, mean, square)` for each layer.
  template <typename Visit>
  void ForEachLayer(const Visit& visit);
  Step StepOf(float rate, float decay = 0, float sparsity = 0) const;
  void UpdateGroups(const Parameters& sparse, float rate, Layer& layer);
  std::span<const uint32_t> UngroupedRowsIn(const SparseRows& batch);
  Reparameterization ReparameterizationOf(size_t group, const Layer& layer) const;
  Matrix& FreeOf(const Layer& layer) { return &layer == &network_.linear ? linear_free_ : first_free_; }
  // Projects a group's free parameters onto its monotonic constraint, if any, then derives its weights.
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
  // By sparse input: whether it is in a group, or already in ungrouped_rows_ for this batch.
  std::vector<uint8_t> listed_;
  std::vector<uint32_t> ungrouped_rows_;
  bool steps_every_row_ = false;
  double pending_decay_ = 1;
  double beta1_power_ = 1;
  double beta2_power_ = 1;
};

}  // namespace scorenet
