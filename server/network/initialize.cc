#include "server/network/initialize.h"

#include <algorithm>
#include <cmath>

namespace scorenet {
namespace {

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

void Initialize(float energy, std::span<const float> prior, Random& random, Network& network) {
  const size_t last = network.layers.size() - 1;
  std::copy(prior.begin(), prior.end(), network.layers[last].bias.data());
  if (last == 0) return;
  for (size_t i = 0; i < (network.has_linear_path() ? last : last + 1); ++i) {
    Layer& layer = network.layers[i];
    const float fan_in = i == 0 ? energy : static_cast<float>(layer.dense.rows());
    FillUniform(1 / std::sqrt(fan_in), random, layer.dense);
    // Most sparse inputs are rare, and would keep a large random start as noise for good.
    FillUniform(0.3F / std::sqrt(fan_in), random, layer.sparse);
    if (i > 0 && network.activation == Activation::kSigmoid) UndoSigmoid(layer);
  }
}

}  // namespace scorenet
