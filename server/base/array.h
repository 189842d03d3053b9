#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <new>
#include <span>
#include <utility>
#include <vector>

namespace scorenet {

template <typename T>
struct ArrayAllocator {
  using value_type = T;
  static constexpr std::align_val_t kCacheLine{64};

  T* allocate(size_t count) { return static_cast<T*>(operator new(count * sizeof(T), kCacheLine)); }
  void deallocate(T* pointer, size_t /*count*/) { operator delete(pointer, kCacheLine); }
  void construct(T* pointer) { new (pointer) T; }
  bool operator==(const ArrayAllocator&) const = default;
};

// A cache-line-aligned vector. Resizing it without a value leaves plain numbers uninitialised.
template <typename T>
using Array = std::vector<T, ArrayAllocator<T>>;

// Keeps only `rows`, which ascend, compacting in place. Row i is elements[starts[i], starts[i + 1]).
template <typename T>
void KeepRows(std::span<const uint32_t> rows, T* elements, std::vector<size_t>& starts) {
  size_t end = 0;
  for (size_t i = 0; i < rows.size(); ++i) {
    const size_t begin = starts[rows[i]];
    const size_t size = starts[rows[i] + 1] - begin;
    if (begin != end) std::copy_n(elements + begin, size, elements + end);
    starts[i] = std::exchange(end, end + size);
  }
  starts[rows.size()] = end;
  starts.resize(rows.size() + 1);
}

// Faster than insert, which copies one element at a time when the vector has a custom allocator.
template <typename T>
void Append(std::span<const T> more, Array<T>& array) {
  array.resize(array.size() + more.size());
  std::copy_backward(more.begin(), more.end(), array.end());
}

// Starts loading what is about to be read.
inline void Prefetch(const void* address) {
  __builtin_prefetch(address);
  // GCC drops calls to a function that only prefetches.
  asm volatile("");
}

template <typename T>
void Prefetch(std::span<const T> row) {
  constexpr size_t kLine = 64;
  constexpr size_t kMaxBytes = 40 * kLine;  // the hardware prefetcher takes over from there
  const size_t bytes = std::min(row.size_bytes(), kMaxBytes);
  for (size_t at = 0; at < bytes; at += kLine) Prefetch(row.data() + at / sizeof(T));
  if (bytes > sizeof(T)) Prefetch(row.data() + bytes / sizeof(T) - 1);
}

}  // namespace scorenet
