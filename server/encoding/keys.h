#pragma once

#include <cmath>
#include <cstdint>
#include <vector>

#include "server/parsing/bag.h"
#include "server/parsing/level.h"
#include "server/parsing/parse.h"

namespace scorenet {

// The hashes by which fitting and encoding agree on a value. Stored models hold them.

uint64_t CategoryKey(const Cell& cell, Matching matching);

// Of a number field's cell, which ParseNumber read as `parsed`.
uint64_t SpecialKey(const Cell& cell, const Parsed& parsed);

struct KeyedAmount {
  uint64_t key;
  double amount;
  // The position of the first item that has the key.
  size_t item;
};

// In the order of the keys, so that the order of the items does not matter. Equal keys are added up.
std::vector<KeyedAmount> KeyedAmounts(const std::vector<BagItem>& items, Matching matching);

// Amounts and counts span orders of magnitude, so inputs are their logarithms.
inline float SignedLog1p(double amount) {
  return static_cast<float>(std::copysign(std::log1p(std::min(std::abs(amount), 1e300)), amount));
}

}  // namespace scorenet
