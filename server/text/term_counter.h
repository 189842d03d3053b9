#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "server/base/array.h"
#include "server/base/hash_table.h"

namespace scorenet {

struct TermCount {
  uint64_t key;
  uint32_t count;

  uint32_t occupancy() const { return count; }
};

// Stable-sorts by descending count, and keeps the first `limit`.
void KeepMostFrequent(size_t limit, std::vector<TermCount>& counts);

// Counts each hashed term's document frequency. Most n-grams occur once, so a term's first occurrence only
// sets bits in a Bloom filter. A rare false positive makes a count one too high.
class TermCounter {
 public:
  // `sightings` is roughly how many terms will be added in all.
  TermCounter(size_t sightings, bool keeps_singletons);

  // The keys of any number of rows, each at most once a row.
  void Add(std::span<const uint64_t> keys);

  // Their order depends on nothing but the order in which the keys were added.
  std::vector<TermCount> Counts() const;

 private:
  void Count(std::span<const uint64_t> keys);
  void Grow();

  Array<uint64_t> filter_;
  HashTable<TermCount> table_;
  size_t used_ = 0;
  std::vector<uint64_t> repeated_;
};

}  // namespace scorenet
