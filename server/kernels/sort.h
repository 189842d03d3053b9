#pragma once

#include <cstdint>
#include <span>

namespace scorenet {

// Highway's vectorised quicksort: ascending, and many times faster than std::sort. No value may be NaN.
void Sort(std::span<float> values);
void Sort(std::span<double> values);
void Sort(std::span<uint64_t> values);

}  // namespace scorenet
