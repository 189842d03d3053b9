#pragma once

#include <algorithm>
#include <cstddef>
#include <new>
#include <span>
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

// A vector that starts on a cache line, and resizing it without a value
// leaves plain numbers uninitialised.
template <typename T>
using Array = std::vector<T, ArrayAllocator<T>>;

// With an allocator of its own, a vector's insert copies one element at a time.
template <typename T>
void Append(std::span<const T> more, Array<T>& array) {
  array.resize(array.size() + more.size());
  std::copy_backward(more.begin(), more.end(), array.end());
}

}  // namespace scorenet
