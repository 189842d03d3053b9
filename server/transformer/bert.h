#pragma once

#include <vector>

#include "server/transformer/block.h"

namespace scorenet {

using TunedWeights = google::protobuf::RepeatedPtrField<stored::Tensor>;

// BERT's forward pass. Immutable and thread-safe.
class Bert {
 public:
  // `tuned` replaces the weights of the last linear layers.
  Bert(PretrainedHandle pretrained, const TunedWeights& tuned, Precision precision);

  const PretrainedHandle& pretrained() const { return pretrained_; }
  Precision precision() const { return blocks_[0].weights[0].precision(); }
  // Besides the pre-trained encoder's.
  size_t bytes() const;

  // [texts, hidden]: the mean of each text's last states. A text's embedding does not depend on the others.
  Matrix Embed(std::span<const TokenRow> texts) const;

  // [tokens, hidden]: the states after the first `blocks` blocks.
  void RunBlocks(std::span<const TokenRow> texts, size_t blocks, Matrix& states) const;

 private:
  PretrainedHandle pretrained_;
  LayerNorm norm_;
  std::vector<Block> blocks_;
};

// Writes the mean of each text's states to the rows of `embeddings` from `first_row` on, which must be zero.
void MeanPool(std::span<const TokenRow> texts, const Matrix& states, size_t first_row, Matrix& embeddings);

size_t CountTokens(std::span<const TokenRow> texts);

}  // namespace scorenet
