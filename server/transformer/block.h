#pragma once

#include <array>

#include "server/kernels/transformer.h"
#include "server/transformer/linear.h"
#include "server/transformer/pretrained.h"

namespace scorenet {

template <typename T>
using ByLinear = std::array<T, kLinearsInBlock>;

// What a pass through a block computes on its way. Reusing one saves allocations.
struct BlockTrace {
  // Whether the forward pass keeps what only the backward pass needs.
  bool is_for_training = false;
  ByLinear<Operand> inputs;
  Matrix projections;
  Matrix gelu_slopes;
  std::array<Matrix, 2> standardized;
  std::array<std::vector<float>, 2> inverse_deviations;
  // Of each linear layer's outputs, after Backward.
  ByLinear<Operand> gradients;
};

// One of BERT's layers: self-attention and then a feed-forward layer, each added to its input and normalised.
// Its const methods are thread-safe.
struct Block {
  // Without its weights, which are to be packed.
  Block(const stored::Pretrained& encoder, size_t position);

  // `states` is [tokens, hidden], in and out.
  void Forward(std::span<const TokenRow> texts, Matrix& states, BlockTrace& trace) const;
  // Fills trace.gradients. `gradient` goes from that of the block's output to, if `needs_input_gradient`,
  // that of its input.
  void Backward(std::span<const TokenRow> texts, bool needs_input_gradient, Matrix& gradient,
                BlockTrace& trace) const;

  size_t heads;
  ByLinear<PackedWeights> weights;
  // Only for Backward.
  ByLinear<PackedWeights> backward_weights;
  ByLinear<Matrix> biases;
  std::array<LayerNorm, 2> norms;
};

LayerNorm LoadNorm(const stored::LayerNorm& norm, float epsilon);

// [Padded(outputs), inputs], as PackedWeights takes it.
Matrix LoadWeights(const stored::Tensor& tensor, LinearShape shape);

}  // namespace scorenet
