#include "server/features/vocabulary.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "scorenet/stored/model.pb.h"

namespace scorenet {

Vocabulary::Vocabulary(const stored::Terms& terms) {
  Allocate(std::span(terms.keys().data(), terms.keys_size()));
  for (int i = 0; i < terms.keys_size(); ++i) {
    if (!slots_.empty()) Prefetch(&slots_[Home(terms.keys(std::min(i + 16, terms.keys_size() - 1)))]);
    Insert(terms.keys(i), {terms.inputs(i), terms.values().empty() ? 1 : terms.values(i)});
  }
}

Vocabulary::Vocabulary(std::span<const uint64_t> keys) {
  Allocate(keys);
  for (uint32_t i = 0; i < keys.size(); ++i) Insert(keys[i], {i, 1});
}

void Vocabulary::Allocate(std::span<const uint64_t> keys) {
  if (keys.empty()) return;
  // Up to here, a place for every key takes no more memory than the slots would.
  const uint64_t highest = std::ranges::max(keys);
  if (highest < 4 * keys.size()) return by_key_.resize(highest + 1, {kFree, 0});
  slots_.resize(std::bit_ceil(2 * keys.size() + 2));
  shift_ = 64 - std::countr_zero(slots_.size());
}

void Vocabulary::Insert(uint64_t key, Entry entry) {
  if (slots_.empty()) {
    if (by_key_[key].index == kFree) by_key_[key] = entry;
    return;
  }
  size_t at = Home(key);
  for (; slots_[at].entry.index != kFree; at = (at + 1) & (slots_.size() - 1)) {
    if (slots_[at].key == key) return;
  }
  slots_[at] = {key, entry};
}

void AddTerm(uint64_t key, uint32_t input, stored::Terms& terms) {
  terms.add_keys(key);
  terms.add_inputs(input);
}

void AddTerm(uint64_t key, uint32_t input, float value, stored::Terms& terms) {
  AddTerm(key, input, terms);
  terms.add_values(value);
}

float Rarity(double count, double rows) {
  return static_cast<float>(1 + std::log((1 + rows) / (1 + std::min(count, rows))));
}

void ScaleToUnitLength(std::span<Entry> entries) {
  float squares = 0;
  for (const Entry& entry : entries) squares += entry.value * entry.value;
  const float scale = squares > 0 ? 1 / std::sqrt(squares) : 0;
  for (Entry& entry : entries) entry.value *= scale;
}

}  // namespace scorenet
