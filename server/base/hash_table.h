#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>

#include "server/base/array.h"

namespace scorenet {

// An open-addressing table with linear probing, for keys that are already well-mixed hashes. Unlike Abseil's
// maps, a look-up touches one cache line, which can be prefetched; n-gram tables are far larger than the
// cache.
//
// A Slot has a `key`, and `occupancy()`, which is 0 only while the slot is free. `Slot{}` is free.
template <typename Slot>
class HashTable {
 public:
  // Empties it, with at least `capacity` slots. The caller must always leave one of them free.
  void Reset(size_t capacity) {
    slots_.resize(std::bit_ceil(std::max<size_t>(capacity, 2)));
    std::fill(slots_.begin(), slots_.end(), Slot{});
    shift_ = 64 - std::countr_zero(slots_.size());
  }

  std::span<const Slot> slots() const { return slots_; }
  void PrefetchSlot(uint64_t key) const { Prefetch(&slots_[key >> shift_]); }

  // The slot that holds the key, or else the free one where it belongs.
  Slot& SlotOf(uint64_t key) { return slots_[PositionOf(key)]; }
  const Slot& SlotOf(uint64_t key) const { return slots_[PositionOf(key)]; }

 private:
  size_t PositionOf(uint64_t key) const {
    size_t at = key >> shift_;
    // One test for both "free" and "the same key", as either is a branch that cannot be predicted.
    while (std::min<uint64_t>(slots_[at].occupancy(), slots_[at].key ^ key) != 0)
      at = (at + 1) & (slots_.size() - 1);
    return at;
  }

  Array<Slot> slots_;
  int shift_ = 0;
};

}  // namespace scorenet
