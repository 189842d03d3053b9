#include "server/trees/binning.h"

#include <algorithm>
#include <cmath>

#include "server/base/background.h"
#include "server/kernels/sort.h"

namespace scorenet {
namespace {

// Each lies halfway between two neighbouring values.
std::vector<float> ChooseCuts(const Matrix& values, size_t column) {
  std::vector<float> sample;
  for (size_t row = 0; row < values.rows(); row += 1 + values.rows() / 50'000) {
    if (!std::isnan(values[row][column])) sample.push_back(values[row][column]);
  }
  Sort(sample);
  std::vector<float> cuts;
  size_t bins_left = std::clamp<size_t>(values.rows() / 24, 32, 254);
  // A value that fills many bins leaves its share to the values after it.
  for (size_t i = 1, start = 0; i < sample.size(); ++i) {
    if (sample[i] == sample[i - 1] ||
        ((i - start) * bins_left < sample.size() - start &&
         sample[std::min(i + (sample.size() - start) / bins_left, sample.size() - 1)] != sample[i]))
      continue;
    if (bins_left == 1) break;
    const float middle = sample[i - 1] / 2 + sample[i] / 2;
    cuts.push_back(middle < sample[i] ? middle : sample[i - 1]);
    start = i;
    --bins_left;
  }
  return cuts;
}

// Without branches, which would be mispredicted half the time.
uint8_t BinOf(std::span<const float> cuts, float value) {
  size_t below = 0;
  for (size_t left = cuts.size() + 1; left > 1; left -= left / 2)
    below += static_cast<size_t>(cuts[below + left / 2 - 1] < value) * (left / 2);
  return std::isnan(value) ? 0 : 1 + below;
}

}  // namespace

BinnedRows BinColumns(const Matrix& values, const BinnedRows& first) {
  BinnedRows binned{first.cuts};
  for (size_t column = 0; column < values.cols(); ++column) {
    binned.cuts.push_back(ChooseCuts(values, column));
    Yield();
  }
  binned.bins.resize(values.rows() * binned.columns());
  uint8_t* out = binned.bins.data();
  for (size_t row = 0; row < values.rows(); ++row) {
    out = std::copy_n(first[row], first.columns(), out);
    for (size_t i = 0; i < values.cols(); ++i)
      *out++ = BinOf(binned.cuts[first.columns() + i], values[row][i]);
    if (row % 256 == 0) Yield();
  }
  return binned;
}

}  // namespace scorenet
