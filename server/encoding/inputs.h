#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "server/base/matrix.h"
#include "server/kernels/packed_rows.h"

namespace scorenet {

// Neighbouring sparse inputs that encode one field, and whose values in a row sum to 1 or are absent.
struct InputGroup {
  uint32_t begin = 0;
  uint32_t size = 0;
  // Points along a scale, as opposed to unrelated levels.
  bool ordered = false;
  // +1 or -1 where the first output must rise or fall along the scale.
  int direction = 0;
};

// Along a constrained scale the logit rises by at least this much from one input to the next, and a value
// between two is rounded to one of this many places. So no move is slight enough for rounding to reverse it.
constexpr float kMinRise = 0.001F;
constexpr float kPlacesBetween = 64;

// How many inputs of each kind a network reads.
struct InputLayout {
  uint32_t dense = 0;
  uint32_t sparse = 0;
  uint32_t wide = 0;
  std::vector<InputGroup> groups;
  // Whether each row's wide inputs are scaled to unit length, and not only the average row's.
  bool has_unit_rows = true;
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

// All the rows of a training, as tightly as they can be kept.
struct EncodedDataset {
  Matrix dense;
  SparseRows sparse;
  PackedRows wide;

  size_t rows() const { return sparse.rows(); }
  // Drops all rows but these, which ascend, in place.
  void Keep(std::span<const uint32_t> kept);
};

// What networks read. Dense and sparse inputs feed the layers. Wide ones, such as a million n-grams, only
// have a weight for each output.
struct EncodedRows {
  Matrix dense;
  SparseRows sparse;
  SparseRows wide;

  size_t rows() const { return sparse.rows(); }
  void AppendTo(EncodedDataset& stock) const;
  // Both become some rows of a training set. The first leaves their wide inputs out.
  void Select(const EncodedDataset& source, std::span<const uint32_t> chosen);
  void SelectWhole(const EncodedDataset& source, std::span<const uint32_t> chosen);
};

}  // namespace scorenet
