#include "server/features/term_counter.h"

#include <algorithm>
#include <bit>

namespace scorenet {
namespace {

constexpr size_t kAhead = 16;

}  // namespace

void KeepCommonest(size_t limit, std::vector<TermCount>& counts) {
  std::sort(counts.begin(), counts.end(), [](const TermCount& a, const TermCount& b) {
    return a.count != b.count ? a.count > b.count : a.key < b.key;
  });
  counts.resize(std::min(limit, counts.size()));
}

TermCounter::TermCounter(size_t sightings, bool keeps_singletons)
    : filter_(keeps_singletons ? 0 : std::bit_ceil(sightings / 16 + 1024)) {}

void TermCounter::Add(std::span<const uint64_t> keys) {
  if (filter_.empty()) {
    for (const uint64_t key : keys) ++counts_[key];
    return;
  }
  const auto word = [&](size_t i) -> uint64_t& { return filter_[(keys[i] >> 32) & (filter_.size() - 1)]; };
  repeated_.resize(keys.size());
  size_t count = 0;
  for (size_t i = 0; i < keys.size(); ++i) {
    __builtin_prefetch(&word(std::min(i + kAhead, keys.size() - 1)));
    const auto bit = [&](int shift) { return uint64_t{1} << ((keys[i] >> shift) & 63); };
    const uint64_t bits = bit(8) | bit(14) | bit(20);
    repeated_[count] = keys[i];
    count += (word(i) & bits) == bits ? 1 : 0;
    word(i) |= bits;
  }
  for (size_t i = 0; i < count; ++i) {
    counts_.prefetch(repeated_[std::min(i + kAhead, count - 1)]);
    ++counts_.try_emplace(repeated_[i], 1).first->second;
  }
}

std::vector<TermCount> TermCounter::Counts() const {
  std::vector<TermCount> counts;
  counts.reserve(counts_.size());
  for (const auto& [key, count] : counts_) counts.push_back({key, count});
  return counts;
}

}  // namespace scorenet
