#pragma once

#include <memory>

#include "scorenet/stored/transformer.pb.h"
#include "server/base/status.h"
#include "server/subwords/subwords.h"

namespace scorenet {

// A block's linear layers, in their stored order.
enum LinearRole : uint8_t { kQueryKeyValue, kAttentionOutput, kExpand, kContract, kLinearsInBlock };

struct LinearShape {
  size_t outputs;
  size_t inputs;

  size_t size() const { return outputs * inputs; }
};

// Of the linear layer at this position among all the blocks'.
LinearShape ShapeOfLinear(const stored::Pretrained& encoder, size_t position);

// Whether its sizes agree and are within bounds, and its weights are finite.
bool IsConsistent(const stored::Pretrained& encoder);

// A pre-trained BERT encoder and its tokeniser. Immutable and thread-safe.
class Pretrained {
 public:
  // `stored` must be consistent.
  explicit Pretrained(stored::Pretrained stored)
      : stored_(std::move(stored)), subwords_(stored_.subwords()) {}
  Pretrained(const Pretrained&) = delete;
  Pretrained& operator=(const Pretrained&) = delete;

  const stored::Pretrained& stored() const { return stored_; }
  const Subwords& subwords() const { return subwords_; }
  size_t blocks() const { return stored_.linears_size() / kLinearsInBlock; }
  // In the linear layers of one block.
  size_t block_weights() const {
    return size_t{stored_.hidden()} * (4 * stored_.hidden() + 2 * stored_.inner());
  }

 private:
  stored::Pretrained stored_;
  Subwords subwords_;
};

using PretrainedHandle = std::shared_ptr<const Pretrained>;

// A handle to the tokeniser that keeps the encoder alive. Null for null.
inline std::shared_ptr<const Subwords> SubwordsOf(const PretrainedHandle& encoder) {
  return {encoder, encoder != nullptr ? &encoder->subwords() : nullptr};
}

}  // namespace scorenet
