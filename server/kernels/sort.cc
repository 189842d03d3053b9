#include "server/kernels/sort.h"

#include "hwy/contrib/sort/vqsort.h"

namespace scorenet {

void Sort(std::span<float> values) { hwy::Sorter()(values.data(), values.size(), hwy::SortAscending()); }
void Sort(std::span<double> values) { hwy::Sorter()(values.data(), values.size(), hwy::SortAscending()); }
void Sort(std::span<uint64_t> values) { hwy::Sorter()(values.data(), values.size(), hwy::SortAscending()); }

}  // namespace scorenet
