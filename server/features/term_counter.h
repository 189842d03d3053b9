#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "absl/container/flat_hash_map.h"

namespace scorenet {

struct TermCount {
  uint64_t key;
  uint32_t count;
};

// Orders by falling count, then by key, so that no map's order shows, and keeps at most `limit`.
void KeepCommonest(size_t limit, std::vector<TermCount>& counts);

// Counts the rows that each hashed term is in. Most n-grams occur once, so a term's first sighting only
// sets bits in a filter. Its rare false alarms count a term once too often.
class TermCounter {
 public:
  // `sightings` is roughly how many terms will be added in all.
  TermCounter(size_t sightings, bool keeps_singletons);

  // The keys of any number of rows, each at most once a row.
  void Add(std::span<const uint64_t> keys);

  std::vector<TermCount> Counts() const;

 private:
  std::vector<uint64_t> filter_;
  absl::flat_hash_map<uint64_t, uint32_t> counts_;
  std::vector<uint64_t> repeated_;
};

}  // namespace scorenet
