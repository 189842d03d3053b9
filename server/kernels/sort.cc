#include "server/kernels/sort.h"

#include <algorithm>
#include <bit>
#include <limits>
#include <vector>

#include "hwy/contrib/sort/vqsort.h"

namespace scorenet {
namespace {

// Makes a float's bits order as the float does. It is its own inverse.
template <typename Integer>
Integer FlipIfNegative(Integer bits) {
  return bits < 0 ? bits ^ std::numeric_limits<Integer>::max() : bits;
}

// Highway 1.0 can leave floats that differ by less than epsilon out of order. Integers it sorts exactly.
template <typename Integer, typename Float>
void SortAsIntegers(std::span<Float> values) {
  std::vector<Integer> keys(values.size());
  std::ranges::transform(values, keys.begin(),
                         [](Float value) { return FlipIfNegative(std::bit_cast<Integer>(value)); });
  hwy::Sorter()(keys.data(), keys.size(), hwy::SortAscending());
  std::ranges::transform(keys, values.begin(),
                         [](Integer key) { return std::bit_cast<Float>(FlipIfNegative(key)); });
}

}  // namespace

void Sort(std::span<float> values) { SortAsIntegers<int32_t>(values); }
void Sort(std::span<double> values) { SortAsIntegers<int64_t>(values); }
void Sort(std::span<uint64_t> values) { hwy::Sorter()(values.data(), values.size(), hwy::SortAscending()); }

}  // namespace scorenet
