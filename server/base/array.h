#pragma once

#include <cstddef>
#include <new>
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

}  // namespace scorenet
