#include "server/encoding/keys.h"

#include <algorithm>
#include <bit>

#include "server/base/hash.h"

namespace scorenet {

uint64_t CategoryKey(const Cell& cell, Matching matching) {
  thread_local std::string storage;
  return Hash(LevelKey(cell, matching, storage));
}

uint64_t SpecialKey(const Cell& cell, const Parsed& parsed) {
  // Adding 0 turns -0 into 0.
  return parsed.kind == Parsed::Kind::kValue ? std::bit_cast<uint64_t>(parsed.value + 0.0)
                                             : CategoryKey({.text = cell.text}, Matching::kByValue);
}

std::vector<KeyedAmount> KeyedAmounts(const std::vector<BagItem>& items, Matching matching) {
  std::vector<KeyedAmount> keyed;
  keyed.reserve(items.size());
  for (const BagItem& item : items)
    keyed.push_back({CategoryKey({.text = item.key}, matching), item.amount, keyed.size()});
  std::stable_sort(keyed.begin(), keyed.end(), [](const auto& a, const auto& b) { return a.key < b.key; });
  std::vector<KeyedAmount> merged;
  for (const KeyedAmount& item : keyed) {
    if (merged.empty() || merged.back().key != item.key) {
      merged.push_back(item);
    } else {
      merged.back().amount += item.amount;
    }
  }
  return merged;
}

}  // namespace scorenet
