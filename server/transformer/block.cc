#include "server/transformer/block.h"

#include "server/transformer/attention.h"
#include "server/transformer/tensor.h"

namespace scorenet {
namespace {

Matrix RowOf(const google::protobuf::RepeatedField<float>& values) {
  Matrix row(1, values.size());
  std::ranges::copy(values, row.data());
  return row;
}

// [tokens, hidden] and [tokens, inner or 3 * hidden]
thread_local Matrix narrow;
thread_local Matrix wide;

}  // namespace

LayerNorm LoadNorm(const stored::LayerNorm& norm, float epsilon) {
  return {RowOf(norm.gains()), RowOf(norm.shifts()), epsilon};
}

Matrix LoadWeights(const stored::Tensor& tensor, LinearShape shape) {
  Matrix weights(Padded(shape.outputs), shape.inputs);
  for (size_t row = 0; row < shape.outputs; ++row) ReadValues(tensor, row * shape.inputs, weights[row]);
  return weights;
}

Block::Block(const stored::Pretrained& encoder, size_t position) : heads(encoder.heads()) {
  const auto block = static_cast<int>(position);
  for (int i = 0; i < kLinearsInBlock; ++i)
    biases[i] = RowOf(encoder.linears(block * kLinearsInBlock + i).bias());
  for (int i = 0; i < 2; ++i) norms[i] = LoadNorm(encoder.norms(2 * block + i), encoder.epsilon());
}

void Block::Forward(std::span<const TokenRow> texts, Matrix& states, BlockTrace& trace) const {
  const Precision precision = weights[0].precision();
  const size_t tokens = states.rows();
  const size_t inner = biases[kExpand].cols();
  const size_t kept = trace.is_for_training ? tokens : 0;
  const auto if_kept = [kept](Matrix& matrix, size_t row) { return kept > 0 ? matrix.data(row) : nullptr; };
  const auto apply = [&](LinearRole role, Matrix& outputs, const auto& finish) {
    weights[role].Multiply(trace.inputs[role], outputs, [&](size_t row) {
      AddRow(biases[role].data(), outputs.stride(), outputs.data(row));
      finish(row);
    });
  };
  const auto add_and_normalize = [&](LinearRole role, size_t norm) {
    trace.standardized[norm].Reshape(kept, states.cols());
    trace.inverse_deviations[norm].resize(tokens);
    apply(role, narrow, [&](size_t row) {
      AddRow(narrow.data(row), states.stride(), states.data(row));
      trace.inverse_deviations[norm][row] =
          Normalize(norms[norm], states.data(row), if_kept(trace.standardized[norm], row));
    });
  };

  trace.inputs[kQueryKeyValue].Set(precision, states);
  apply(kQueryKeyValue, trace.projections, [](size_t /*row*/) {});
  Attend(texts, heads, trace.projections, narrow);
  trace.inputs[kAttentionOutput].Set(precision, narrow);
  add_and_normalize(kAttentionOutput, 0);

  trace.inputs[kExpand].Set(precision, states);
  trace.inputs[kContract].Reshape(precision, tokens, inner);
  trace.gelu_slopes.Reshape(kept, inner);
  apply(kExpand, wide, [&](size_t row) {
    Gelu(wide.stride(), wide.data(row), if_kept(trace.gelu_slopes, row));
    trace.inputs[kContract].SetRow(row, wide.data(row));
  });
  add_and_normalize(kContract, 1);
}

void Block::Backward(std::span<const TokenRow> texts, bool needs_input_gradient, Matrix& gradient,
                     BlockTrace& trace) const {
  const Precision precision = weights[0].precision();
  const auto undo_norm = [&](LinearRole role, size_t norm) {
    for (size_t row = 0; row < gradient.rows(); ++row)
      NormalizeBackward(norms[norm], trace.standardized[norm].data(row), trace.inverse_deviations[norm][row],
                        gradient.data(row));
    trace.gradients[role].Set(precision, gradient);
  };
  const auto add_to_residual = [&](LinearRole role) {
    backward_weights[role].Multiply(trace.gradients[role], narrow, [&](size_t row) {
      AddRow(narrow.data(row), narrow.stride(), gradient.data(row));
    });
  };

  undo_norm(kContract, 1);
  trace.gradients[kExpand].Reshape(precision, gradient.rows(), biases[kExpand].cols());
  backward_weights[kContract].Multiply(trace.gradients[kContract], wide, [&](size_t row) {
    MultiplyRow(trace.gelu_slopes.data(row), wide.stride(), wide.data(row));
    trace.gradients[kExpand].SetRow(row, wide.data(row));
  });
  add_to_residual(kExpand);

  undo_norm(kAttentionOutput, 0);
  backward_weights[kAttentionOutput].Multiply(trace.gradients[kAttentionOutput], narrow,
                                              [](size_t /*row*/) {});
  AttendBackward(texts, heads, trace.projections, narrow, wide);
  trace.gradients[kQueryKeyValue].Set(precision, wide);
  if (needs_input_gradient) add_to_residual(kQueryKeyValue);
}

}  // namespace scorenet
