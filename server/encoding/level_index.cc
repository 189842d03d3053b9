#include "server/encoding/level_index.h"

#include "server/encoding/keys.h"

namespace scorenet {

LevelIndex::LevelIndex(const stored::Field& category)
    : matching_(MatchingOf(category.reading())),
      positions_(std::span(category.terms().keys().data(), category.terms().keys_size())) {
  for (int i = 0; i < category.terms().names_size() && matching_ != Matching::kByValue; ++i) {
    const uint64_t key = CategoryKey({.text = category.terms().names(i)}, Matching::kByValue);
    if (!by_value_.try_emplace(key, i).second) by_value_[key] = kAmbiguous;
  }
}

std::optional<LevelIndex::Match> LevelIndex::Find(const Cell& cell) const {
  if (const Entry* level = positions_.Find(CategoryKey(cell, matching_))) return Match{level->index};
  const auto alike = by_value_.find(CategoryKey(cell, Matching::kByValue));
  if (alike == by_value_.end() || alike->second == kAmbiguous) return std::nullopt;
  return Match{alike->second, /*is_loose=*/true};
}

}  // namespace scorenet
