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

// Orders by falling count, keeping the order of equal ones, and keeps at most `limit`.
void KeepMostFrequent(size_t limit, std::vector<TermCount>& counts);

// Counts the rows that each hashed term is in. Most n-grams occur once, so a term's first sighting only
// sets bits in a filter. Its rare false alarms count a term once too often.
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
