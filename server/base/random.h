#pragma once

#include <cstdint>
#include <span>
#include <utility>

#include "server/base/hash.h"

namespace scorenet {

// A seeded random generator. Unlike <random>'s distributions, it gives the same numbers in every library.
class Random {
 public:
  // Streams of one seed are independent of each other.
  explicit Random(uint64_t seed, uint64_t stream = 0) : key_(Combine(Combine(1, seed), stream)) {}

  uint32_t Next() { return static_cast<uint32_t>(Combine(Combine(key_, ++count_), key_) >> 32); }

  // In [0, bound).
  uint32_t Below(size_t bound) { return static_cast<uint32_t>((uint64_t{Next()} * bound) >> 32); }

  // In [-1, 1).
  float Signed() { return static_cast<float>(Next() >> 8) * 0x1p-23F - 1; }

  void Shuffle(std::span<uint32_t> values) {
    for (size_t left = values.size(); left > 1; --left) std::swap(values[left - 1], values[Below(left)]);
  }

 private:
  uint64_t key_;
  uint64_t count_ = 0;
};

}  // namespace scorenet
