#pragma once

#include <cstdint>
#include <span>
#include <string_view>

// 64-bit hashing. Stored models hold these hashes, so these functions must never change.
namespace scorenet {

// XXH3, 64 bits.
uint64_t Hash(std::string_view bytes, uint64_t seed = 0);

template <typename T>
uint64_t HashValues(std::span<const T> values, uint64_t seed = 0) {
  return Hash({reinterpret_cast<const char*>(values.data()), values.size_bytes()}, seed);
}

// The hash of `first` followed by `second`.
constexpr uint64_t Combine(uint64_t first, uint64_t second) {
  const uint64_t mixed = (first ^ (first >> 29)) * 0xbf58476d1ce4e5b9 + second;
  return (mixed ^ (mixed >> 32)) * 0x94d049bb133111eb;
}

}  // namespace scorenet
