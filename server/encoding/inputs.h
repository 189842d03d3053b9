#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "server/base/matrix.h"
#include "server/kernels/packed_rows.h"

namespace scorenet {

// Consecutive sparse inputs that encode one field. In a row their values sum to 1, or all are absent.
struct InputGroup {
  uint32_t begin = 0;
  uint32_t size = 0;
  // True for the knots of a piecewise-linear encoding; false for one-hot levels.
  bool ordered = false;
  // Monotonic constraint: +1 or -1 if the first output must rise or fall with the value; 0 for none.
  int direction = 0;
};

// Under a monotonic constraint the logit moves by at least kMinMonotonicRise from knot to knot, and a value
// between two knots is quantised to kMonotonicSteps steps. So float rounding cannot reverse the order of two
// scores.
constexpr float kMinMonotonicRise = 0.001F;
constexpr float kMonotonicSteps = 64;

// How many inputs of each kind a network reads.
struct InputLayout {
  uint32_t dense = 0;
  uint32_t sparse = 0;
  uint32_t wide = 0;
  std::vector<InputGroup> groups;
  // Whether each row's wide inputs are L2-normalised. If not, only the average row has unit length.
  bool wide_is_normalized = true;
};

// How an update changes an encoder's inputs. New inputs follow the old ones of their kind.
struct InputGrowth {
  InputLayout layout;
  // New sparse inputs, each with the old one whose weights it starts from. Other new inputs start from 0.
  std::vector<std::pair<uint32_t, uint32_t>> copies;

  // Gives a matrix of [sparse inputs, units] its new rows.
  void Apply(Matrix& weights) const {
    weights.Resize(layout.sparse, weights.cols());
    for (const auto& [input, old] : copies) std::ranges::copy(weights[old], weights.data(input));
  }
};

// A whole training set, encoded and stored compactly.
struct EncodedDataset {
  Matrix dense;
  SparseRows sparse;
  PackedRows wide;
  // No rows, unless the model has a transformer.
  SparseRows tokens;

  size_t rows() const { return sparse.rows(); }
  // Drops all rows but these, which ascend, in place.
  void Keep(std::span<const uint32_t> kept);
};

// A batch of model inputs, as in Wide & Deep. Dense and sparse inputs feed the networks. Wide ones, such as a
// million n-grams, feed only a linear term.
struct EncodedRows {
  Matrix dense;
  SparseRows sparse;
  SparseRows wide;
  // A TokenRow for each row if the model has a transformer, else no rows.
  SparseRows tokens;

  size_t rows() const { return sparse.rows(); }
  void AppendTo(EncodedDataset& dataset) const;
  // Both replace this batch with the chosen rows of `source`. Select skips the wide inputs and the tokens.
  void Select(const EncodedDataset& source, std::span<const uint32_t> chosen);
  void SelectAllInputs(const EncodedDataset& source, std::span<const uint32_t> chosen);
};

}  // namespace scorenet
