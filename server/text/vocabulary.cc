#include "server/text/vocabulary.h"

#include <algorithm>
#include <cmath>

#include "scorenet/stored/model.pb.h"

namespace scorenet {

Vocabulary::Vocabulary(const stored::Terms& terms) {
  Allocate(std::span(terms.keys().data(), terms.keys_size()));
  for (int i = 0; i < terms.keys_size(); ++i) {
    if (is_hashed()) table_.PrefetchSlot(Mix(terms.keys(std::min(i + 16, terms.keys_size() - 1))));
    Insert(terms.keys(i), {terms.inputs(i), terms.values().empty() ? 1 : terms.values(i)});
  }
}

Vocabulary::Vocabulary(std::span<const uint64_t> keys) {
  Allocate(keys);
  for (uint32_t i = 0; i < keys.size(); ++i) Insert(keys[i], {i, 1});
}

void Vocabulary::Allocate(std::span<const uint64_t> keys) {
  if (keys.empty()) return;
  // Below this bound, a directly indexed array takes no more memory than the hash table would.
  const uint64_t highest = std::ranges::max(keys);
  if (highest < 4 * keys.size()) return by_key_.resize(highest + 1, {kFree, 0});
  table_.Reset(2 * keys.size() + 2);
}

void Vocabulary::Insert(uint64_t key, Entry entry) {
  if (!is_hashed()) {
    if (by_key_[key].index == kFree) by_key_[key] = entry;
  } else if (Slot& slot = table_.SlotOf(Mix(key)); slot.occupancy() == 0) {
    slot = {Mix(key), entry};
  }
}

void AddTerm(uint64_t key, uint32_t input, stored::Terms& terms) {
  terms.add_keys(key);
  terms.add_inputs(input);
}

void AddTerm(uint64_t key, uint32_t input, float value, stored::Terms& terms) {
  AddTerm(key, input, terms);
  terms.add_values(value);
}

float Idf(double count, double rows) {
  return static_cast<float>(1 + std::log((1 + rows) / (1 + std::min(count, rows))));
}

void ScaleToUnitLength(std::span<Entry> entries) {
  float squares = 0;
  for (const Entry& entry : entries) squares += entry.value * entry.value;
  const float scale = squares > 0 ? 1 / std::sqrt(squares) : 0;
  for (Entry& entry : entries) entry.value *= scale;
}

}  // namespace scorenet
