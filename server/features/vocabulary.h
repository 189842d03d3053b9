#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "server/base/matrix.h"

namespace scorenet {
namespace stored {
class Terms;
}

// Stored terms, for look-up. A flat table, so that a look-up is one cache line that can be prefetched.
class Vocabulary {
 public:
  explicit Vocabulary(const stored::Terms& terms);
  // Each key's entry has its position.
  explicit Vocabulary(std::span<const uint64_t> keys);

  // The key's input and value, or null.
  const Entry* Find(uint64_t key) const {
    if (slots_.empty()) return key < by_key_.size() && by_key_[key].index != kFree ? &by_key_[key] : nullptr;
    for (size_t at = Home(key);; at = (at + 1) & (slots_.size() - 1)) {
      if (slots_[at].entry.index == kFree) return nullptr;
      if (slots_[at].key == key) return &slots_[at].entry;
    }
  }

  // Calls `visit(i, Find(keys[i]))` for each key.
  template <typename Visit>
  void FindAll(std::span<const uint64_t> keys, const Visit& visit) const {
    constexpr size_t kAhead = 24;  // about as many cache misses as a core keeps in flight
    for (size_t i = 0; i < keys.size() + kAhead; ++i) {
      if (i < keys.size() && !slots_.empty()) Prefetch(&slots_[Home(keys[i])]);
      if (i >= kAhead) visit(i - kAhead, Find(keys[i - kAhead]));
    }
  }

 private:
  static constexpr uint32_t kFree = UINT32_MAX;
  struct Slot {
    uint64_t key = 0;
    Entry entry{kFree, 0};
  };

  void Allocate(std::span<const uint64_t> keys);
  void Insert(uint64_t key, Entry entry);
  size_t Home(uint64_t key) const { return ((key ^ (key >> 32)) * 0x9e3779b97f4a7c15) >> shift_; }

  // Small keys, such as a vector's indices, are positions in `by_key_`, and then there are no slots.
  std::vector<Entry> by_key_;
  Array<Slot> slots_;
  int shift_ = 0;
};

void AddTerm(uint64_t key, uint32_t input, stored::Terms& terms);
void AddTerm(uint64_t key, uint32_t input, float value, stored::Terms& terms);

// Inverse document frequency, for a term in `count` of `rows` rows.
float Rarity(double count, double rows);

void ScaleToUnitLength(std::span<Entry> entries);

}  // namespace scorenet
