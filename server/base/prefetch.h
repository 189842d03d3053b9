#pragma once

#include <algorithm>
#include <span>

namespace scorenet {

// Starts loading what is about to be read.
inline void Prefetch(const void* address) {
  __builtin_prefetch(address);
  // GCC drops calls to a function that only prefetches.
  asm volatile("");
}

template <typename T>
void Prefetch(std::span<const T> row) {
  constexpr size_t kLine = 64;
  constexpr size_t kMaxBytes = 40 * kLine;  // from there on the hardware has noticed
  const size_t bytes = std::min(row.size_bytes(), kMaxBytes);
  for (size_t at = 0; at < bytes; at += kLine) Prefetch(row.data() + at / sizeof(T));
  if (bytes > sizeof(T)) Prefetch(row.data() + bytes / sizeof(T) - 1);
}

}  // namespace scorenet
