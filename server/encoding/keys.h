#pragma once

#include <cmath>
#include <cstdint>
#include <vector>

#include "server/parsing/bag.h"
#include "server/parsing/level.h"
#include "server/parsing/parse.h"

// The hash keys that identify a value in both fitting and encoding. Stored models hold them.
namespace scorenet {

uint64_t CategoryKey(const Cell& cell, Matching matching);

// The key of a number field's special value, such as -999 or "refused". `parsed` is from ParseNumber.
uint64_t SpecialKey(const Cell& cell, const Parsed& parsed);

struct KeyedAmount {
  uint64_t key;
  double amount;
  // The position of the first item that has the key.
  size_t item;
};

// Sorted by key, so that the order of the items does not matter. The amounts of equal keys are summed.
std::vector<KeyedAmount> KeyedAmounts(const std::vector<BagItem>& items, Matching matching);

// Amounts and counts span orders of magnitude, so inputs are their logarithms.
inline float SignedLog1p(double amount) {
  return static_cast<float>(std::copysign(std::log1p(std::min(std::abs(amount), 1e300)), amount));
}

}  // namespace scorenet
