#pragma once

#include <cstdint>
#include <vector>

#include "server/network/network.h"

namespace scorenet {

// Rows to pass at a time: a multiple of the kernels' tile, and few enough that activations stay in cache.
constexpr size_t kBlockRows = 96;

// Which units of the first hidden layer are dropped. The default drops none.
struct DropoutMask {
  float keep = 1;
  uint32_t seed = 0;
};

// The forward and backward pass over a batch. It owns the scratch space, so keep one for each thread;
// once it has seen the largest batch it allocates nothing.
class NetworkPass {
 public:
  // The logits, [rows, outputs], valid until the next call.
  Matrix& Forward(const Network& network, const EncodedRows& inputs, DropoutMask dropout = {});

  // Call it after overwriting the logits from Forward with their gradient. It accumulates into the sparse
  // gradients, as few of their rows are touched, and overwrites the others.
  void Backward(const Network& network, const EncodedRows& inputs, Network& gradient);

 private:
  std::vector<Matrix> outputs_;
  std::vector<Matrix> deltas_;
  std::vector<Matrix> transposed_;
  Matrix linear_;
  float keep_ = 1;
};

// outputs = activation(the layer applied to the encoded rows)
void ApplyToInputs(const Layer& layer, const EncodedRows& inputs, Activation activation, Matrix& outputs);

}  // namespace scorenet
