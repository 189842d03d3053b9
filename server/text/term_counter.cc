#include "server/text/term_counter.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

#include "server/base/array.h"

namespace scorenet {
namespace {

constexpr size_t kPrefetchDistance = 32;

}  // namespace

void KeepMostFrequent(size_t limit, std::vector<TermCount>& counts) {
  // A counting sort, as nearly all counts are small.
  static constexpr uint32_t kCommon = 1024;
  const auto rank = [](const TermCount& term) { return kCommon - std::min(term.count, kCommon); };
  std::vector<size_t> next(kCommon + 2);
  for (const TermCount& term : counts) ++next[rank(term) + 1];
  std::partial_sum(next.begin(), next.end(), next.begin());
  std::vector<TermCount> sorted(counts.size());
  for (const TermCount& term : counts) sorted[next[rank(term)]++] = term;
  std::ranges::stable_sort(std::span(sorted).first(next[0]), std::greater(), &TermCount::count);
  sorted.resize(std::min(limit, sorted.size()));
  counts = std::move(sorted);
}

TermCounter::TermCounter(size_t sightings, bool keeps_singletons)
    : filter_(keeps_singletons ? 0 : std::bit_ceil(sightings / 16 + 1024), 0) {
  table_.Reset(1024);
}

void TermCounter::Add(std::span<const uint64_t> keys) {
  if (filter_.empty()) return Count(keys);
  uint64_t* const filter = filter_.data();
  const size_t mask = filter_.size() - 1;
  const auto word = [&](size_t i) -> uint64_t& { return filter[(keys[i] >> 32) & mask]; };
  repeated_.resize(keys.size());
  size_t count = 0;
  for (size_t i = 0; i < keys.size(); ++i) {
    Prefetch(&word(std::min(i + kPrefetchDistance, keys.size() - 1)));
    const auto bit = [&](int shift) { return uint64_t{1} << ((keys[i] >> shift) & 63); };
    const uint64_t bits = bit(8) | bit(14) | bit(20);
    repeated_[count] = keys[i];
    count += (word(i) & bits) == bits ? 1 : 0;
    word(i) |= bits;
  }
  Count({repeated_.data(), count});
}

void TermCounter::Count(std::span<const uint64_t> keys) {
  for (size_t i = 0; i < keys.size(); ++i) {
    table_.PrefetchSlot(keys[std::min(i + kPrefetchDistance, keys.size() - 1)]);
    TermCount& slot = table_.SlotOf(keys[i]);
    used_ += slot.count == 0 ? 1 : 0;
    slot = {keys[i], slot.count + 1};
    if (8 * used_ > 5 * table_.slots().size()) Grow();
  }
}

void TermCounter::Grow() {
  const HashTable<TermCount> old = std::exchange(table_, {});
  table_.Reset(2 * old.slots().size());
  for (const TermCount& term : old.slots()) {
    if (term.count != 0) table_.SlotOf(term.key) = term;
  }
}

std::vector<TermCount> TermCounter::Counts() const {
  std::vector<TermCount> counts(used_ + 1);
  size_t next = 0;
  for (const TermCount& term : table_.slots()) {
    // Add back the first occurrence, which only the Bloom filter saw.
    counts[next] = {term.key, term.count + (filter_.empty() ? 0 : 1)};
    next += term.count != 0 ? 1 : 0;
  }
  counts.pop_back();
  return counts;
}

}  // namespace scorenet
