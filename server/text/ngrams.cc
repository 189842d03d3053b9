#include "server/text/ngrams.h"

namespace scorenet {

uint64_t PrefixHash(const Token& token) {
  constexpr size_t kCharacters = 4;
  size_t characters = 0;
  size_t end = 0;
  for (; end < token.text.size(); ++end) {
    const bool starts_character = (token.text[end] & 0xc0) != 0x80;
    if (starts_character && characters++ == kCharacters) break;
  }
  return characters < kCharacters ? 0 : Hash(token.text.substr(0, end));
}

template <typename Note>
std::span<const uint64_t> TermFinder::Find(std::span<const Token> tokens, bool rich, const Note& note) {
  const size_t most = MaxTerms(tokens.size(), rich);
  seen_.Reset(4 * most);
  if (keys_.size() < most) keys_.resize(most);
  uint64_t* const keys = keys_.data();
  size_t count = 0;
  ForEachTerm(tokens, rich, [&](uint64_t key, size_t first, size_t last) {
    SeenKey& seen = seen_.SlotOf(key);
    keys[count] = key;
    note(count, first, last);
    count += seen.key == 0 ? 1 : 0;
    seen.key = key;
  });
  return {keys, count};
}

std::span<const uint64_t> TermFinder::Distinct(std::span<const Token> tokens, bool rich) {
  return Find(tokens, rich, [](size_t /*position*/, size_t /*first*/, size_t /*last*/) {});
}

std::span<const uint64_t> TermFinder::Distinct(std::span<const Token> tokens, bool rich,
                                               std::vector<Place>& places) {
  places.resize(std::max(places.size(), MaxTerms(tokens.size(), rich)));
  return Find(tokens, rich,
              [&](size_t position, uint32_t first, uint32_t last) { places[position] = {first, last}; });
}

}  // namespace scorenet
