#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "server/base/hash.h"
#include "server/base/hash_table.h"
#include "server/text/tokenizer.h"

// The terms of a text: hashed words, punctuation marks, n-grams and, if `rich`, prefixes and skip-grams.
namespace scorenet {

// A term's kind is the low three bits of its key.
enum class TermKind : uint8_t { kWord, kMark, kBigram, kTrigram, kPrefix, kSkipBigram };

constexpr TermKind KindOf(uint64_t key) { return static_cast<TermKind>(key & 7); }
constexpr uint64_t TermKey(uint64_t hash, TermKind kind) {
  return (hash & ~uint64_t{7}) | static_cast<uint64_t>(kind);
}

// N-grams and prefixes overlap the words, so they weigh less.
constexpr float WeightOf(TermKind kind) {
  constexpr std::array<float, 6> kWeights = {1, 1, 0.8F, 0.6F, 0.7F, 0.5F};
  return kWeights[static_cast<size_t>(kind)];
}

constexpr size_t MaxTerms(size_t tokens, bool rich) { return (tokens + 1) * (rich ? 5 : 3); }

// The hash of a word's first four characters, a crude stem for any language; 0 for a shorter word.
uint64_t PrefixHash(const Token& token);

// Calls `visit(key, first, last)` for each term, with the positions of its first and last token. Bigrams and
// trigrams include a boundary token at each end of the text.
template <typename Visit>
void ForEachTerm(std::span<const Token> tokens, bool rich, const Visit& visit) {
  constexpr uint64_t kEdge = 0x9e3779b97f4a7c15;
  uint64_t previous = kEdge;
  uint64_t before_previous = 0;
  uint64_t previous_pair = 0;
  for (size_t i = 0; i <= tokens.size() && !tokens.empty(); ++i) {
    const bool is_edge = i == tokens.size();
    const uint64_t hash = is_edge ? kEdge : tokens[i].hash;
    const auto visit_back = [&](uint64_t combined, TermKind kind, size_t back) {
      visit(TermKey(combined, kind), i < back ? 0 : i - back, is_edge ? i - 1 : i);
    };
    if (!is_edge) visit_back(hash, tokens[i].is_word ? TermKind::kWord : TermKind::kMark, 0);
    const uint64_t pair = Combine(previous, hash);
    visit_back(pair, TermKind::kBigram, 1);
    if (i > 0) visit_back(Combine(previous_pair, hash), TermKind::kTrigram, 2);
    if (rich) {
      if (i > 0) visit_back(Combine(before_previous, hash), TermKind::kSkipBigram, 2);
      if (const uint64_t beginning = is_edge ? 0 : PrefixHash(tokens[i]))
        visit_back(beginning, TermKind::kPrefix, 0);
    }
    before_previous = previous;
    previous = hash;
    previous_pair = pair;
  }
}

// Finds the terms of a text. It owns the scratch space, so keep one for each thread.
class TermFinder {
 public:
  // Each key once, in the order of the text. Valid until the next call.
  std::span<const uint64_t> Distinct(std::span<const Token> tokens, bool rich);

  // The first and last token of a term's first occurrence.
  struct Place {
    uint32_t first;
    uint32_t last;
  };
  // Distinct, which also fills in the place of each key.
  std::span<const uint64_t> Distinct(std::span<const Token> tokens, bool rich, std::vector<Place>& places);

 private:
  template <typename Note>
  std::span<const uint64_t> Find(std::span<const Token> tokens, bool rich, const Note& note);

  struct SeenKey {
    uint64_t key;

    uint64_t occupancy() const { return key; }
  };

  HashTable<SeenKey> seen_;
  std::vector<uint64_t> keys_;
};

}  // namespace scorenet
