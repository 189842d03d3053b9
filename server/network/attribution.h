#pragma once

#include <vector>

#include "server/network/ensemble.h"

namespace scorenet {

// What each input adds to some mix of each row's logits, against a reference row.
struct InputEffects {
  // [rows, dense inputs]: the effect of a rise of 1.
  Matrix dense_slopes;
  // One for each entry of the rows.
  std::vector<float> sparse;
  std::vector<float> wide;
  // [rows, parts]: the effect of each part of the reference's sparse inputs, to be taken off.
  Matrix reference;
};

// Shares the change in an ensemble's logits out among the inputs, exactly, by DeepLIFT's rescale rule
// (Shrikumar, Greenside and Kundaje, 2017). Immutable and thread-safe; the ensemble must outlive it.
class Attributor {
 public:
  // The reference row has the dense inputs of `dense`'s one row, and the entries of all of `sparse_parts`.
  Attributor(const Ensemble& ensemble, const Matrix& dense, const SparseRows& sparse_parts);

  std::span<const float> reference_logits() const { return reference_logits_[0]; }

  // `mix` is [rows, outputs], the weight of each calibrated logit. It is used up.
  void Attribute(const EncodedRows& inputs, Matrix& mix, InputEffects& effects) const;

 private:
  // A layer that reads the encoded row, turned round: [units, dense inputs] and [units, parts].
  struct InputLayer {
    Matrix to_dense;
    Matrix to_parts;
  };
  struct Member {
    const Network* network;
    InputLayer first;
    // Of the later layers.
    std::vector<Matrix> transposed;
    std::vector<Activations> reference;
  };

  static InputLayer TurnRound(const Layer& layer, const SparseRows& sparse_parts);
  static void ToInputs(const Layer& layer, const InputLayer& turned, const EncodedRows& inputs,
                       const Matrix& slopes, InputEffects& effects);

  const Ensemble& ensemble_;
  size_t parts_;
  // Those with hidden layers.
  std::vector<Member> members_;
  // The sum of all paths that have none.
  Layer linear_;
  InputLayer turned_linear_;
  Matrix reference_logits_;
};

}  // namespace scorenet
