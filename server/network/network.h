#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "server/base/matrix.h"
#include "server/base/random.h"
#include "server/encoding/inputs.h"
#include "server/kernels/elementwise.h"

namespace scorenet {

struct Architecture {
  std::vector<uint32_t> hidden;
  Activation activation = Activation::kRelu;
  // Whether the inputs also go straight to the outputs, beside the hidden layers.
  bool linear_path = false;
};

// Weights are [inputs, units]. Only a layer that reads the encoded row has sparse ones.
struct Layer {
  Matrix dense;
  Matrix sparse;
  Matrix bias;

  size_t units() const { return bias.cols(); }
};

// Weights, or anything of their shape, such as their gradient.
struct Network {
  Activation activation = Activation::kRelu;
  // The hidden layers, then the output layer.
  std::vector<Layer> layers;
  // Without a linear path it has no units.
  Layer linear;

  bool has_linear_path() const { return linear.units() != 0; }
  size_t outputs() const { return layers.back().units(); }
  // The layer that leads from the inputs to the outputs with no hidden one between, or null.
  const Layer* DirectPath() const {
    return layers.size() == 1 ? layers.data() : has_linear_path() ? &linear : nullptr;
  }
};

Network ZeroNetwork(const Architecture& architecture, const InputLayout& inputs, size_t outputs);
Network ZerosLike(const Network& network);

// The floats that ZeroNetwork would allocate, as a double because absurd shapes must not overflow.
double CountFloats(const Architecture& architecture, const InputLayout& inputs, size_t outputs);

// Calls `visit` with each matrix of the first network and its twins in the others.
template <typename Visit, typename First, typename... Others>
void ForEachMatrix(const Visit& visit, First& first, Others&... others) {
  const auto visit_layer = [&](auto&... layers) {
    visit(layers.dense...);
    visit(layers.sparse...);
    visit(layers.bias...);
  };
  for (size_t i = 0; i < first.layers.size(); ++i) visit_layer(first.layers[i], others.layers[i]...);
  visit_layer(first.linear, others.linear...);
}

// target = target_weight * target + source_weight * source
void Blend(float target_weight, float source_weight, const Network& source, Network& target);

bool AllFinite(const Network& network);

// Random weights that keep the scale of a signal through the layers, given the inputs' mean squared
// length. The outputs start from `prior`, exactly so unless hidden layers are the only way to them.
void Initialize(float mean_squared_norm, std::span<const float> prior, Random& random, Network& network);

}  // namespace scorenet
