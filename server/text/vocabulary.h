#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "server/base/hash_table.h"
#include "server/base/matrix.h"

namespace scorenet {
namespace stored {
class Terms;
}

// Maps the hash of a term or a level to its input and weight. Immutable and thread-safe.
class Vocabulary {
 public:
  explicit Vocabulary(const stored::Terms& terms);
  // Maps keys[i] to input i, with weight 1.
  explicit Vocabulary(std::span<const uint64_t> keys);

  // The key's input and value, or null.
  const Entry* Find(uint64_t key) const {
    if (!is_hashed()) return key < by_key_.size() && by_key_[key].index != kFree ? &by_key_[key] : nullptr;
    const Slot& slot = table_.SlotOf(Mix(key));
    return slot.occupancy() != 0 ? &slot.entry : nullptr;
  }

  // Calls `visit(i, Find(keys[i]))` for each key.
  template <typename Visit>
  void FindAll(std::span<const uint64_t> keys, const Visit& visit) const {
    constexpr size_t kAhead = 24;  // about as many cache misses as a core keeps in flight
    for (size_t i = 0; i < keys.size() + kAhead; ++i) {
      if (i < keys.size() && is_hashed()) table_.PrefetchSlot(Mix(keys[i]));
      if (i >= kAhead) visit(i - kAhead, Find(keys[i - kAhead]));
    }
  }

 private:
  static constexpr uint32_t kFree = UINT32_MAX;
  struct Slot {
    uint64_t key = 0;
    Entry entry{kFree, 0};

    uint32_t occupancy() const { return entry.index ^ kFree; }
  };

  void Allocate(std::span<const uint64_t> keys);
  void Insert(uint64_t key, Entry entry);
  bool is_hashed() const { return !table_.slots().empty(); }
  // Some keys are not hashes, so mix their bits. This is a bijection, so it adds no collisions.
  static uint64_t Mix(uint64_t key) { return (key ^ (key >> 32)) * 0x9e3779b97f4a7c15; }

  // If all keys are small, such as a vector's indices, they index `by_key_` directly and `table_` is empty.
  std::vector<Entry> by_key_;
  HashTable<Slot> table_;
};

void AddTerm(uint64_t key, uint32_t input, stored::Terms& terms);
void AddTerm(uint64_t key, uint32_t input, float value, stored::Terms& terms);

// Inverse document frequency, for a term in `count` of `rows` rows.
float Idf(double count, double rows);

void ScaleToUnitLength(std::span<Entry> entries);

}  // namespace scorenet
