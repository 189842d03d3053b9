#pragma once

#include <vector>

#include "server/encoding/inputs.h"
#include "server/network/network.h"

namespace scorenet {

// DeepLIFT's reference input: the baseline that contributions are measured against.
struct ReferenceRow {
  // As one encoded row.
  EncodedRows inputs;
  // Its sparse inputs again, with a row for each field.
  SparseRows by_field;
};

// Each input's contribution to a weighted sum of its row's logits, relative to the reference row.
struct InputEffects {
  // [rows, dense inputs]: the contribution per unit of input (DeepLIFT's multipliers).
  Matrix dense_slopes;
  // One for each entry of the rows.
  std::vector<float> sparse;
  std::vector<float> wide;
  std::vector<float> tokens;
  // If not, only the total over each field's tokens matters, which is much quicker to find.
  bool is_by_word = false;
  // [rows, fields]: the effect of each field's sparse inputs in the reference row, to be subtracted.
  Matrix reference;
  // [rows, fields], or for vectors [rows, dense inputs]: effects that belong to one of those as a whole.
  Matrix sources;
};

// Backpropagates multipliers (`slopes`) through a layer that reads the encoded row. It must outlive this.
class InputLayerAttribution {
 public:
  InputLayerAttribution(const Layer& layer, const ReferenceRow& reference);

  // `slopes` is [rows, units].
  void AddEffectsOf(const EncodedRows& inputs, const Matrix& slopes, InputEffects& effects) const;

 private:
  const Layer& layer_;
  // [units, dense inputs] and [units, fields]
  Matrix to_dense_;
  Matrix to_fields_;
};

// Attributes the change in a network's logits to its inputs, exactly, by DeepLIFT's rescale rule (Shrikumar,
// Greenside and Kundaje, 2017). It covers the hidden layers, but not the linear skip connection. Immutable
// and thread-safe; the network must outlive it.
class DeepLift {
 public:
  DeepLift(const Network& network, const ReferenceRow& reference);

  // `logit_weights` is [rows, outputs].
  void AddEffectsOf(const EncodedRows& inputs, const Matrix& logit_weights, InputEffects& effects) const;

 private:
  const Network& network_;
  InputLayerAttribution first_;
  // The transposed weights of every layer after the first.
  std::vector<Matrix> transposed_;
  std::vector<Activations> reference_;
};

}  // namespace scorenet
