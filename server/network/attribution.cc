#include "server/network/attribution.h"

#include <algorithm>
#include <array>
#include <functional>

#include "server/kernels/dense.h"
#include "server/kernels/sparse.h"

namespace scorenet {
namespace {

// Pass fuses each activation into its product, and so never has the sums.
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

void Zero(size_t rows, size_t cols, Matrix& matrix) {
  matrix.Reshape(rows, cols);
  std::fill_n(matrix.data(), matrix.size(), 0.0F);
}

}  // namespace

Attributor::Attributor(const Ensemble& ensemble, const Matrix& dense, const SparseRows& sparse_parts)
    : ensemble_(ensemble), parts_(sparse_parts.rows()) {
  EncodedRows reference{.dense = dense};
  reference.sparse.Append(sparse_parts.entries());
  reference.sparse.EndRow();
  reference.wide.EndRow();
  Pass pass;
  ensemble.Logits(reference, pass, reference_logits_);

  for (const Network& network : ensemble.members) {
    if (const Layer* straight = network.StraightPath(); straight != nullptr && linear_.units() == 0) {
      linear_ = *straight;
    } else if (straight != nullptr) {
      Blend(1, 1, straight->dense, linear_.dense);
      Blend(1, 1, straight->sparse, linear_.sparse);
    }
    if (network.layers.size() == 1) continue;
    Member& member = members_.emplace_back(Member{&network, TurnRound(network.layers[0], sparse_parts)});
    for (size_t i = 1; i < network.layers.size(); ++i)
      Transpose(network.layers[i].dense, member.transposed.emplace_back());
    ForwardHidden(network, reference, member.reference);
  }
  if (linear_.units() != 0) turned_linear_ = TurnRound(linear_, sparse_parts);
}

Attributor::InputLayer Attributor::TurnRound(const Layer& layer, const SparseRows& sparse_parts) {
  InputLayer turned;
  Transpose(layer.dense, turned.to_dense);
  Matrix parts;
  Gather(sparse_parts, layer.sparse, Matrix(1, layer.units()), Activation::kNone, parts);
  Transpose(parts, turned.to_parts);
  return turned;
}

void Attributor::ToInputs(const Layer& layer, const InputLayer& turned, const EncodedRows& inputs,
                          const Matrix& slopes, InputEffects& effects) {
  AddProduct(slopes, turned.to_dense, effects.dense_slopes);
  AddProduct(slopes, turned.to_parts, effects.reference);
  AddEffects(inputs.sparse, layer.sparse, slopes, effects.sparse.data());
}

void Attributor::Attribute(const EncodedRows& inputs, Matrix& mix, InputEffects& effects) const {
  Zero(inputs.rows(), inputs.dense.cols(), effects.dense_slopes);
  Zero(inputs.rows(), parts_, effects.reference);
  effects.sparse.assign(inputs.sparse.entries().size(), 0);
  effects.wide.assign(inputs.wide.entries().size(), 0);
  for (size_t row = 0; row < mix.rows(); ++row) {
    std::ranges::transform(mix[row], ensemble_.calibration.slopes, mix.data(row), std::multiplies());
  }
  if (!ensemble_.wide.empty()) AddEffects(inputs.wide, ensemble_.wide, mix, effects.wide.data());
  Blend(1 / static_cast<float>(ensemble_.members.size()), 0, mix, mix);
  if (linear_.units() != 0) ToInputs(linear_, turned_linear_, inputs, mix, effects);

  thread_local std::vector<Activations> layers;
  thread_local std::array<Matrix, 2> buffers;
  for (const Member& member : members_) {
    ForwardHidden(*member.network, inputs, layers);
    const Matrix* slopes = &mix;
    for (size_t i = member.transposed.size(); i-- > 0;) {
      Multiply(*slopes, member.transposed[i], nullptr, Activation::kNone, buffers[i % 2]);
      Rescale(layers[i], member.reference[i], buffers[i % 2]);
      slopes = &buffers[i % 2];
    }
    ToInputs(member.network->layers[0], member.first, inputs, *slopes, effects);
  }
}

}  // namespace scorenet
