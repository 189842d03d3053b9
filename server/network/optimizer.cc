#include "server/network/optimizer.h"

#include <algorithm>
#include <cmath>

namespace scorenet {
namespace {

// With at most this many ungrouped rows, updating all is cheaper than finding those in the batch.
constexpr size_t kFewUngroupedRows = 128;

Parameters Join(Matrix& weights, Matrix& gradient, Matrix& mean, Matrix& square) {
  return {weights.data(), gradient.data(), mean.data(), square.data()};
}

}  // namespace

template <typename Visit>
void Optimizer::ForEachLayer(const Visit& visit) {
  for (size_t i = 0; i < network_.layers.size(); ++i) {
    visit(network_.layers[i], gradient_.layers[i], mean_.layers[i], square_.layers[i]);
  }
  if (network_.has_linear_path()) visit(network_.linear, gradient_.linear, mean_.linear, square_.linear);
}

Optimizer::Optimizer(OptimizerKind method, Penalties penalties, const InputLayout& layout,
                     const InputStatistics& statistics, Network& network, bool is_trained)
    : method_(method),
      penalties_(penalties),
      layout_(layout),
      statistics_(statistics),
      network_(network),
      gradient_(ZerosLike(network)),
      mean_(gradient_),
      square_(gradient_),
      gains_(layout.groups.size()),
      listed_(layout.sparse) {
  for (const InputGroup& group : layout.groups) std::fill_n(listed_.begin() + group.begin, group.size, 1);
  for (uint32_t row = 0; row < layout.sparse; ++row) {
    if (listed_[row] == 0) ungrouped_rows_.push_back(row);
  }
  steps_every_row_ = ungrouped_rows_.size() <= kFewUngroupedRows;
  for (Layer* layer : {&network.layers.front(), &network.linear}) {
    if (layer->sparse.empty()) continue;
    Matrix& free = FreeOf(*layer);
    free.Resize(layout.sparse - ungrouped_rows_.size(), layer->units());
    float* next = free.data();
    for (size_t i = 0; i < layout.groups.size(); ++i) {
      const std::span values(next, layout.groups[i].size * free.stride());
      next = std::copy_n(layer->sparse.data(layout.groups[i].begin), values.size(), next);
      if (is_trained) WeightsToFree(i, values, *layer);
    }
    DeriveAll(*layer);
  }
}

void Optimizer::WeightsToFree(size_t group, std::span<float> values, const Layer& layer) const {
  const Reparameterization basis = ReparameterizationOf(group, layer);
  for (size_t i = values.size(); i-- > 0;) {
    const float before = !basis.ordered ? 0 : values[i < basis.stride ? i : i - basis.stride];
    values[i] = (values[i] - before) / basis.scale;
  }
}

Step Optimizer::StepOf(float rate, float decay, float sparsity) const {
  const bool adam = method_ == OptimizerKind::kAdamW;
  const auto correction = static_cast<float>(adam ? std::sqrt(1 - beta2_power_) / (1 - beta1_power_) : 1);
  return {adam, rate * correction, std::max(0.0F, 1 - rate * decay), rate * sparsity};
}

void Optimizer::Update(const SparseRows& batch, float rate) {
  beta1_power_ *= kBeta1;
  beta2_power_ *= kBeta2;
  pending_decay_ *= StepOf(rate, penalties_.ungrouped_decay).shrink;
  const std::span<const uint32_t> ungrouped_rows = UngroupedRowsIn(batch);
  ForEachLayer([&](Layer& layer, Layer& gradient, Layer& mean, Layer& square) {
    // At the full learning rate the linear path would overfit before the hidden layers have learned. Its
    // ungrouped inputs get a higher rate instead: they are rare, and their few rows support only one weight.
    const bool is_linear_path = &layer == &network_.linear;
    const float own_rate = is_linear_path ? rate / 2 : rate;
    Optimize(StepOf(own_rate, penalties_.dense_decay),
             Join(layer.dense, gradient.dense, mean.dense, square.dense), layer.dense.size());
    Optimize(StepOf(own_rate), Join(layer.bias, gradient.bias, mean.bias, square.bias), layer.bias.size());
    if (layer.sparse.empty()) return;
    const Parameters sparse = Join(layer.sparse, gradient.sparse, mean.sparse, square.sparse);
    OptimizeRows(StepOf(is_linear_path ? 1.5F * rate : rate), sparse, layer.sparse.stride(), ungrouped_rows);
    UpdateGroups(sparse, own_rate, layer);
  });
}

void Optimizer::UpdateGroups(const Parameters& sparse, float rate, Layer& layer) {
  const Step step = StepOf(rate, penalties_.group_decay, penalties_.group_sparsity);
  const bool steps_gains = penalties_.learns_gains && &layer != &network_.linear;
  const size_t stride = layer.sparse.stride();
  for (size_t i = 0, free_row = 0; i < layout_.groups.size(); free_row += layout_.groups[i++].size) {
    Parameters free = sparse + layout_.groups[i].begin * stride;
    free.weights = FreeOf(layer).data(free_row);
    const float gain_gradient = GradientOfFree(ReparameterizationOf(i, layer), free.weights, free.gradient);
    if (steps_gains) gains_.Step(i, gain_gradient, step.rate);
    Optimize(step, free, layout_.groups[i].size * stride);
    Derive(i, free_row, layer);
  }
  if (steps_gains) gains_.EndStep();
}

void Optimizer::ApplyPendingDecay() {
  for (Layer* layer : {&network_.layers.front(), &network_.linear}) {
    if (layer->sparse.empty()) continue;
    Blend(static_cast<float>(pending_decay_), 0, layer->sparse, layer->sparse);
    DeriveAll(*layer);
  }
  pending_decay_ = 1;
}

std::span<const uint32_t> Optimizer::UngroupedRowsIn(const SparseRows& batch) {
  if (steps_every_row_) return ungrouped_rows_;
  ungrouped_rows_.resize(batch.entries().size() + 1);
  size_t count = 0;
  for (const Entry& entry : batch.entries()) {
    ungrouped_rows_[count] = entry.index;
    count += 1 - listed_[entry.index];
    listed_[entry.index] = 1;
  }
  for (size_t i = 0; i < count; ++i) listed_[ungrouped_rows_[i]] = 0;
  return {ungrouped_rows_.data(), count};
}

Reparameterization Optimizer::ReparameterizationOf(size_t group, const Layer& layer) const {
  const auto& [begin, size, ordered, direction] = layout_.groups[group];
  // This scale gives a field of many increments about the variance of a standardised number.
  const float scale = ordered ? std::min(1.0F, 2.5F / std::sqrt(static_cast<float>(size))) : 1;
  return {std::span(statistics_.shares).subspan(begin, size), ordered, scale * gains_[group],
          layer.sparse.stride()};
}

void Optimizer::Derive(size_t group, size_t free_row, Layer& layer) {
  const auto& [begin, size, ordered, direction] = layout_.groups[group];
  const std::span free(FreeOf(layer).data(free_row), size * layer.sparse.stride());
  if (direction != 0) {
    // A monotonic field uses only the linear path, where each increment is clamped to the required sign.
    const bool is_hidden = &layer != &network_.linear && network_.layers.size() > 1;
    const auto sign = static_cast<float>(direction);
    const float least = kMinMonotonicRise / ReparameterizationOf(group, layer).scale;
    for (float& step : free) step = is_hidden ? 0 : sign * std::max(sign * step, least);
  }
  WeightsFromFree(ReparameterizationOf(group, layer), free.data(), layer.sparse.data(begin));
}

void Optimizer::DeriveAll(Layer& layer) {
  for (size_t i = 0, free_row = 0; i < layout_.groups.size(); free_row += layout_.groups[i++].size)
    Derive(i, free_row, layer);
}

}  // namespace scorenet
