#include "server/network/network.h"

#include <algorithm>
#include <cmath>

namespace scorenet {
namespace {

// Calls `visit(is_linear_path, dense_inputs, sparse_inputs, units)` for each layer.
template <typename Visit>
void ForEachShape(const Architecture& architecture, const InputLayout& inputs, size_t outputs,
                  const Visit& visit) {
  size_t dense = inputs.dense;
  size_t sparse = inputs.sparse;
  for (const uint32_t units : architecture.hidden) {
    visit(false, dense, sparse, units);
    dense = units;
    sparse = 0;
  }
  visit(false, dense, sparse, outputs);
  if (architecture.linear_path && !architecture.hidden.empty())
    visit(true, inputs.dense, inputs.sparse, outputs);
}

void FillUniform(float deviation, Random& random, Matrix& matrix) {
  const float bound = deviation * std::sqrt(3.0F);
  for (size_t row = 0; row < matrix.rows(); ++row) {
    for (float& weight : matrix[row]) weight = bound * random.Signed();
  }
}

// A sigmoid's outputs average 1/2 and its slope is 1/4, so the next layer must undo both.
void UndoSigmoid(Layer& layer) {
  Blend(4, 0, layer.dense, layer.dense);
  for (size_t row = 0; row < layer.dense.rows(); ++row) {
    for (size_t unit = 0; unit < layer.units(); ++unit) layer.bias[0][unit] -= layer.dense[row][unit] / 2;
  }
}

}  // namespace

Network ZeroNetwork(const Architecture& architecture, const InputLayout& inputs, size_t outputs) {
  Network network{.activation = architecture.activation};
  ForEachShape(architecture, inputs, outputs,
               [&](bool is_linear_path, size_t dense, size_t sparse, size_t units) {
                 (is_linear_path ? network.linear : network.layers.emplace_back()) = {
                     {dense, units}, {sparse, units}, {1, units}};
               });
  return network;
}

Network ZerosLike(const Network& network) {
  Network zeros{.activation = network.activation, .layers = std::vector<Layer>(network.layers.size())};
  ForEachMatrix([](Matrix& zero, const Matrix& shape) { zero.Resize(shape.rows(), shape.cols()); }, zeros,
                network);
  return zeros;
}

double CountFloats(const Architecture& architecture, const InputLayout& inputs, size_t outputs) {
  double floats = 0;
  ForEachShape(architecture, inputs, outputs, [&](bool, size_t dense, size_t sparse, size_t units) {
    floats += static_cast<double>(dense + sparse + 1) * static_cast<double>(Matrix::StrideFor(units));
  });
  return floats;
}

void Blend(float target_weight, float source_weight, const Network& source, Network& target) {
  ForEachMatrix([&](const Matrix& from, Matrix& to) { Blend(target_weight, source_weight, from, to); },
                source, target);
}

bool AllFinite(const Network& network) {
  bool finite = true;
  ForEachMatrix([&](const Matrix& matrix) { finite = finite && AllFinite({matrix.data(), matrix.size()}); },
                network);
  return finite;
}

void Initialize(float mean_squared_norm, std::span<const float> prior, Random& random, Network& network) {
  const size_t last = network.layers.size() - 1;
  std::copy(prior.begin(), prior.end(), network.layers[last].bias.data());
  if (last == 0) return;
  for (size_t i = 0; i < (network.has_linear_path() ? last : last + 1); ++i) {
    Layer& layer = network.layers[i];
    const float fan_in = i == 0 ? mean_squared_norm : static_cast<float>(layer.dense.rows());
    FillUniform(1 / std::sqrt(fan_in), random, layer.dense);
    // Most sparse inputs are rare and seldom updated, so large initial weights would remain as noise.
    FillUniform(0.3F / std::sqrt(fan_in), random, layer.sparse);
    if (i > 0 && network.activation == Activation::kSigmoid) UndoSigmoid(layer);
  }
}

}  // namespace scorenet
