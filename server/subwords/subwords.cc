#include "server/subwords/subwords.h"

#include <absl/strings/ascii.h>

#include <cmath>

#include "server/base/limits.h"
#include "server/subwords/normalize.h"

namespace scorenet {
namespace {

constexpr std::string_view kContinuation = "##";
constexpr std::string_view kWordStart = "▁";
constexpr ptrdiff_t kLongestWord = 100;
constexpr size_t kLongestPiece = 256;

bool StartsCharacter(char byte) { return (byte & 0xc0) != 0x80; }

// The largest length that the fields can be cut to, and together take at most `room`.
size_t LongestThatFits(std::span<const FieldSubwords> fields, size_t room) {
  std::vector<size_t> sizes;
  for (const FieldSubwords& field : fields) sizes.push_back(field.ids.size());
  std::ranges::sort(sizes);
  for (size_t i = 0; i < sizes.size(); room -= sizes[i++]) {
    if (sizes[i] * (sizes.size() - i) > room) return room / (sizes.size() - i);
  }
  return SIZE_MAX;
}

}  // namespace

Subwords::Subwords(const stored::Subwords& stored) : stored_(stored), index_(stored) {
  // SentencePiece's penalty.
  if (!stored.scores().empty()) unknown_score_ = std::ranges::min(stored.scores()) - 10.0;
}

void Subwords::Split(std::string_view text, std::vector<uint32_t>& ids) const {
  ForEachChunk(text, [&](std::string_view chunk) {
    if (stored_.kind() == stored::Subwords::WORDPIECE) {
      ForEachChunk(NormalizeForWordPiece(stored_, chunk),
                   [&](std::string_view word) { SplitLongestFirst(word, ids); });
    } else {
      ForEachChunk(NormalizeForUnigram(stored_, chunk),
                   [&](std::string_view word) { SplitLikeliest(std::string(kWordStart).append(word), ids); });
    }
  });
}

void Subwords::SplitLongestFirst(std::string_view word, std::vector<uint32_t>& ids) const {
  if (std::ranges::count_if(word, StartsCharacter) > kLongestWord) return ids.push_back(stored_.unknown());
  const size_t first = ids.size();
  std::string rest(word);
  for (size_t marker = 0; rest.size() > marker; marker = kContinuation.size()) {
    uint32_t longest = 0;
    size_t matched = 0;
    index_.ForEachPrefix(rest, [&](uint32_t id, size_t length) {
      longest = id;
      matched = length;
    });
    if (matched <= marker) {
      ids.resize(first);
      return ids.push_back(stored_.unknown());
    }
    ids.push_back(longest);
    rest.replace(0, matched, kContinuation);
  }
}

// The Viterbi algorithm.
void Subwords::SplitLikeliest(std::string_view word, std::vector<uint32_t>& ids) const {
  // The best path to a position, and its last piece.
  struct Path {
    double score = -HUGE_VAL;
    size_t start = 0;
    uint32_t id = 0;
  };
  std::vector<Path> best(word.size() + 1);
  best[0].score = 0;
  for (size_t start = 0, next = 0; start < word.size(); start = next) {
    next = std::find_if(word.begin() + start + 1, word.end(), StartsCharacter) - word.begin();
    const auto offer = [&](uint32_t id, size_t end, double score) {
      if (best[start].score + score > best[end].score) best[end] = {best[start].score + score, start, id};
    };
    bool is_known = false;
    index_.ForEachPrefix(word.substr(start), [&](uint32_t id, size_t length) {
      offer(id, start + length, stored_.scores(static_cast<int>(id)));
      is_known = is_known || start + length == next;
    });
    if (!is_known) offer(stored_.unknown(), next, unknown_score_);
  }
  const size_t first = ids.size();
  for (size_t end = word.size(); end > 0; end = best[end].start) {
    // A run of unknown characters is one token.
    if (ids.size() == first || best[end].id != stored_.unknown() || ids.back() != stored_.unknown())
      ids.push_back(best[end].id);
  }
  std::reverse(ids.begin() + static_cast<ptrdiff_t>(first), ids.end());
}

void Subwords::AddRow(std::span<const FieldSubwords> fields, SparseRows& tokens) const {
  const size_t longest = LongestThatFits(fields, stored_.max_tokens() - 1 - fields.size());
  tokens.Add(stored_.start(), kSpecialToken);
  for (const auto& [field, ids] : fields) {
    const size_t kept = std::min(ids.size(), longest);
    for (size_t i = 0; i < kept; ++i)
      tokens.Add(ids[KeptPosition(i, kept, ids.size())], static_cast<float>(field));
    tokens.Add(stored_.separator(), kSpecialToken);
  }
  tokens.EndRow();
}

size_t Subwords::LengthOf(uint32_t id) const {
  // An unknown token is most often one character of three bytes.
  if (id == stored_.unknown()) return 3;
  const std::string_view piece = stored_.pieces(static_cast<int>(id));
  const std::string_view marker = stored_.kind() == stored::Subwords::WORDPIECE ? kContinuation : kWordStart;
  return piece.size() - (piece.starts_with(marker) ? marker.size() : 0);
}

bool Subwords::StartsWord(uint32_t id) const {
  const std::string_view piece = stored_.pieces(static_cast<int>(id));
  if (stored_.kind() == stored::Subwords::WORDPIECE) return !piece.starts_with(kContinuation);
  // The word marker, scripts without spaces, and emoji all lie past U+2000.
  return piece.empty() || static_cast<uint8_t>(piece[0]) >= 0xe2 || absl::ascii_ispunct(piece[0]);
}

bool IsConsistent(const stored::Subwords& subwords) {
  const size_t size = subwords.pieces_size();
  const bool is_unigram = subwords.kind() == stored::Subwords::UNIGRAM;
  return stored::Subwords::Kind_IsValid(subwords.kind()) && size <= limits::kSubwords &&
         std::max({subwords.unknown(), subwords.start(), subwords.separator()}) < size &&
         subwords.max_tokens() >= 8 && subwords.max_tokens() <= limits::kTokens &&
         static_cast<size_t>(subwords.scores_size()) == (is_unigram ? size : 0) &&
         std::ranges::all_of(
             subwords.scores(), [](float score) { return std::isfinite(score); }) &&
         std::ranges::all_of(
             subwords.pieces(), [](const std::string& piece) { return piece.size() <= kLongestPiece; });
}

}  // namespace scorenet
