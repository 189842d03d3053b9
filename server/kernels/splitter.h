#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace scorenet {

// Columns as bytes, row by row. Bin 0 is a missing value, and bin b > 0 has the values from above cuts[b - 2]
// up to cuts[b - 1].
struct BinnedRows {
  size_t columns() const { return cuts.size(); }
  const uint8_t* operator[](size_t row) const { return bins.data() + row * columns(); }

  std::vector<std::vector<float>> cuts;
  std::vector<uint8_t> bins;
};

// What a row adds to a histogram's bin, in one 128-bit vector. Many outputs are sketched by two gradients.
struct alignas(16) GradientSums {
  float rows;
  float hessian;
  std::array<float, 2> gradients;
};

struct SplitRules {
  float l2 = 1;
  float min_leaf_rows = 1;
  // If given, each column offers one cut that this draws, as in extremely randomised trees, and not its best.
  std::optional<uint32_t> cut_seed;
};

struct TreeSplit {
  // Half of it is the fall in the loss, to second order. 0 if there is no split.
  float gain = 0;
  uint32_t column = 0;
  // Higher bins go right.
  uint8_t bin = 0;
  bool missing_goes_right = false;
};

// The best split of these rows on one of these columns, from histograms. `gradients` has every row of `data`.
TreeSplit FindBestSplit(const BinnedRows& data, std::span<const uint32_t> rows,
                        std::span<const uint32_t> columns, const GradientSums* gradients,
                        const SplitRules& rules);

}  // namespace scorenet
