#include "server/network/deeplift.h"

#include <algorithm>
#include <array>

#include "server/kernels/dense.h"
#include "server/kernels/sparse.h"
#include "server/network/pass.h"

namespace scorenet {
namespace {

// NetworkPass fuses each activation into its product, so it cannot give the pre-activations needed here.
void ForwardHidden(const Network& network, const EncodedRows& inputs, std::vector<Activations>& layers) {
  layers.resize(std::max(layers.size(), network.layers.size() - 1));
  for (size_t i = 0; i + 1 < network.layers.size(); ++i) {
    const Layer& layer = network.layers[i];
    auto& [sums, outputs] = layers[i];
    i == 0 ? ApplyToInputs(layer, inputs, Activation::kNone, sums)
           : Multiply(layers[i - 1].outputs, layer.dense, &layer.bias, Activation::kNone, sums);
    outputs.Reshape(sums.rows(), sums.cols());
    std::copy_n(sums.data(), sums.size(), outputs.data());
    Activate(network.activation, outputs);
  }
}

void AddProduct(const Matrix& slopes, const Matrix& weights, Matrix& total) {
  if (weights.empty()) return;
  thread_local Matrix product;
  Multiply(slopes, weights, nullptr, Activation::kNone, product);
  Blend(1, 1, product, total);
}

}  // namespace

InputLayerAttribution::InputLayerAttribution(const Layer& layer, const ReferenceRow& reference)
    : layer_(layer) {
  Transpose(layer.dense, to_dense_);
  Matrix fields;
  Gather(reference.by_field, layer.sparse, Matrix(1, layer.units()), Activation::kNone, fields);
  Transpose(fields, to_fields_);
}

void InputLayerAttribution::AddEffectsOf(const EncodedRows& inputs, const Matrix& slopes,
                                         InputEffects& effects) const {
  AddProduct(slopes, to_dense_, effects.dense_slopes);
  AddProduct(slopes, to_fields_, effects.reference);
  AddEffects(inputs.sparse, layer_.sparse, slopes, effects.sparse.data());
}

DeepLift::DeepLift(const Network& network, const ReferenceRow& reference)
    : network_(network), first_(network.layers[0], reference) {
  for (size_t i = 1; i < network.layers.size(); ++i)
    Transpose(network.layers[i].dense, transposed_.emplace_back());
  ForwardHidden(network, reference.inputs, reference_);
}

void DeepLift::AddEffectsOf(const EncodedRows& inputs, const Matrix& logit_weights,
                            InputEffects& effects) const {
  thread_local std::vector<Activations> layers;
  thread_local std::array<Matrix, 2> buffers;
  ForwardHidden(network_, inputs, layers);
  const Matrix* slopes = &logit_weights;
  for (size_t i = transposed_.size(); i-- > 0;) {
    Multiply(*slopes, transposed_[i], nullptr, Activation::kNone, buffers[i % 2]);
    Rescale(layers[i], reference_[i], buffers[i % 2]);
    slopes = &buffers[i % 2];
  }
  first_.AddEffectsOf(inputs, *slopes, effects);
}

}  // namespace scorenet
