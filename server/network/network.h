#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "server/base/matrix.h"
#include "server/base/random.h"
#include "server/encoding/inputs.h"
#include "server/kernels/elementwise.h"

// The shape and weights of a multilayer perceptron.
namespace scorenet {

struct Architecture {
  std::vector<uint32_t> hidden;
  Activation activation = Activation::kRelu;
  // Whether a linear skip connection also leads from the inputs straight to the outputs.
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
  // The skip connection. It has no units if there is none.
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

// Calls `visit` with each matrix of the first network and the corresponding ones of the others.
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

// LeCun-style random initialisation, with `mean_squared_norm` as the first layer's fan-in. The output bias is
// `prior`; the initial logits equal it exactly if the network has a DirectPath().
void Initialize(float mean_squared_norm, std::span<const float> prior, Random& random, Network& network);

}  // namespace scorenet
