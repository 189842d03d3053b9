#pragma once

#include <array>
#include <vector>

#include "server/base/matrix.h"
#include "server/labels/targets.h"

namespace scorenet {

// Ratios of two amounts, such as a loan to an income, which splits on one column at a time cannot follow.
// Each of the columns `amounts` of `values` is tried with those that correlate best with it. A ratio is
// chosen if the errors of `probabilities`, which are held-out ones, depend on it beyond chance. The best come
// first.
std::vector<std::array<uint32_t, 2>> ChooseRatios(const Matrix& values, std::span<const uint32_t> amounts,
                                                  const Targets& targets, const Matrix& probabilities);

}  // namespace scorenet
