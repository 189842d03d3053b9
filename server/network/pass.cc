#include "server/network/pass.h"

#include "server/kernels/dense.h"
#include "server/kernels/sparse.h"

namespace scorenet {
namespace {

void InputGradient(const EncodedRows& inputs, const Matrix& delta, Layer& gradient) {
  if (!gradient.dense.empty()) MultiplyTransposed(inputs.dense, delta, gradient.dense);
  if (!gradient.sparse.empty()) Scatter(inputs.sparse, delta, gradient.sparse);
  SumRows(delta, gradient.bias);
}

}  // namespace

void ApplyToInputs(const Layer& layer, const EncodedRows& inputs, Activation activation, Matrix& outputs) {
  if (layer.dense.empty()) return Gather(inputs.sparse, layer.sparse, layer.bias, activation, outputs);
  if (layer.sparse.empty()) return Multiply(inputs.dense, layer.dense, &layer.bias, activation, outputs);
  Multiply(inputs.dense, layer.dense, &layer.bias, Activation::kNone, outputs);
  Gather(inputs.sparse, layer.sparse, outputs, activation, outputs);
}

Matrix& NetworkPass::Forward(const Network& network, const EncodedRows& inputs, DropoutMask dropout) {
  const size_t last = network.layers.size() - 1;
  if (outputs_.size() <= last) outputs_.resize(last + 1);
  keep_ = dropout.keep;
  const auto activation = [&](size_t layer) {
    return layer == last ? Activation::kNone : network.activation;
  };
  ApplyToInputs(network.layers[0], inputs, activation(0), outputs_[0]);
  if (keep_ < 1 && last > 0) Dropout(keep_, dropout.seed, outputs_[0]);
  for (size_t i = 1; i <= last; ++i) {
    Multiply(outputs_[i - 1], network.layers[i].dense, &network.layers[i].bias, activation(i), outputs_[i]);
  }
  if (network.has_linear_path()) {
    ApplyToInputs(network.linear, inputs, Activation::kNone, linear_);
    Blend(1, 1, linear_, outputs_[last]);
  }
  return outputs_[last];
}

void NetworkPass::Backward(const Network& network, const EncodedRows& inputs, Network& gradient) {
  const size_t last = network.layers.size() - 1;
  deltas_.resize(last);
  transposed_.resize(last);
  const Matrix* delta = &outputs_[last];
  if (network.has_linear_path()) InputGradient(inputs, *delta, gradient.linear);
  for (size_t i = last; i > 0; --i) {
    MultiplyTransposed(outputs_[i - 1], *delta, gradient.layers[i].dense);
    SumRows(*delta, gradient.layers[i].bias);
    Transpose(network.layers[i].dense, transposed_[i - 1]);
    Multiply(*delta, transposed_[i - 1], nullptr, Activation::kNone, deltas_[i - 1]);
    ActivationBackward(network.activation, i == 1 ? keep_ : 1, outputs_[i - 1], deltas_[i - 1]);
    delta = &deltas_[i - 1];
  }
  InputGradient(inputs, *delta, gradient.layers[0]);
}

}  // namespace scorenet
