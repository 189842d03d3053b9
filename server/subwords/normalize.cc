#include "server/subwords/normalize.h"

#include <unicode/brkiter.h>
#include <unicode/normalizer2.h>
#include <unicode/uchar.h>
#include <unicode/unistr.h>

#include <cstring>
#include <memory>
#include <optional>

namespace scorenet {
namespace {

icu::UnicodeString FromUtf8(std::string_view text) {
  return icu::UnicodeString::fromUTF8({text.data(), static_cast<int32_t>(text.size())});
}

std::string ToUtf8(const icu::UnicodeString& text) {
  std::string bytes;
  text.toUTF8String(bytes);
  return bytes;
}

template <typename Visit>
void ForEachCharacter(const icu::UnicodeString& text, const Visit& visit) {
  for (int32_t i = 0; i < text.length(); i = text.moveIndex32(i, 1)) visit(text.char32At(i));
}

bool HasCategory(UChar32 c, uint32_t mask) { return (U_GET_GC_MASK(c) & mask) != 0; }

bool IsChinese(UChar32 c) {
  const auto is_in = [c](UChar32 first, UChar32 last) { return c >= first && c <= last; };
  return is_in(0x4e00, 0x9fff) || is_in(0x3400, 0x4dbf) || is_in(0x20000, 0x2a6df) ||
         is_in(0x2a700, 0x2b81f) || is_in(0x2b920, 0x2ceaf) || is_in(0xf900, 0xfaff) ||
         is_in(0x2f800, 0x2fa1f);
}

bool IsPunctuation(UChar32 c) { return HasCategory(c, c < 0x80 ? U_GC_P_MASK | U_GC_S_MASK : U_GC_P_MASK); }

// A character map is a size, a double-array trie (darts-clone) of that size, and replacements that each end
// in 0. It is untrusted, so every position is checked.
class CharacterMap {
 public:
  explicit CharacterMap(std::string_view bytes) : trie_(bytes) {
    const size_t size = UnitAt(0);
    bytes.remove_prefix(std::min(bytes.size(), sizeof(uint32_t)));
    trie_ = bytes.substr(0, size);
    replacements_ = bytes.substr(trie_.size());
  }

  // The replacement of the shortest start of `text` that has one.
  std::optional<std::string_view> Find(std::string_view text) const {
    constexpr size_t kLongest = 64;
    size_t node = OffsetOf(UnitAt(0));
    for (const char c : text) {
      const auto byte = static_cast<uint8_t>(c);
      const uint32_t unit = UnitAt(node ^= byte);
      if (byte == 0 || (unit & 0x8000'00ff) != byte) break;
      node ^= OffsetOf(unit);
      if ((unit & 0x100) == 0) continue;
      const size_t start = std::min<size_t>(UnitAt(node) & 0x7fff'ffff, replacements_.size());
      const std::string_view replacement = replacements_.substr(start, kLongest);
      return replacement.substr(0, replacement.find('\0'));
    }
    return std::nullopt;
  }

 private:
  static size_t OffsetOf(uint32_t unit) { return (unit >> 10) << ((unit & 0x200) >> 6); }

  uint32_t UnitAt(size_t i) const {
    uint32_t unit = 0;
    if (i < trie_.size() / sizeof(unit)) std::memcpy(&unit, trie_.data() + i * sizeof(unit), sizeof(unit));
    return unit;
  }

  std::string_view trie_;
  std::string_view replacements_;
};

}  // namespace

std::string NormalizeForWordPiece(const stored::Subwords& rules, std::string_view text) {
  UErrorCode error = U_ZERO_ERROR;
  const icu::Normalizer2& nfd = *icu::Normalizer2::getNFDInstance(error);
  icu::UnicodeString result;
  const auto add = [&](UChar32 c) {
    if (rules.strips_accents() && HasCategory(c, U_GC_MN_MASK)) return;
    const bool stands_alone = IsPunctuation(c) || (rules.splits_chinese() && IsChinese(c));
    if (stands_alone) result.append(u' ');
    result.append(u_isUWhiteSpace(c) != 0 ? ' ' : rules.lowers_case() ? u_tolower(c) : c);
    if (stands_alone) result.append(u' ');
  };
  icu::UnicodeString decomposed;
  ForEachCharacter(FromUtf8(text), [&](UChar32 c) {
    if (c == 0xfffd || HasCategory(c, U_GC_CC_MASK | U_GC_CF_MASK | U_GC_CO_MASK)) return;
    rules.strips_accents() && nfd.getDecomposition(c, decomposed) != 0 ? ForEachCharacter(decomposed, add)
                                                                       : add(c);
  });
  return ToUtf8(result);
}

std::string NormalizeForUnigram(const stored::Subwords& rules, std::string_view text) {
  UErrorCode error = U_ZERO_ERROR;
  thread_local const std::unique_ptr<icu::BreakIterator> graphemes(
      icu::BreakIterator::createCharacterInstance(icu::Locale::getRoot(), error));
  const CharacterMap map(rules.character_map());
  const icu::UnicodeString source = FromUtf8(text);
  graphemes->setText(source);
  std::string mapped;
  for (int32_t begin = 0, end = 0; (end = graphemes->next()) != icu::BreakIterator::DONE; begin = end) {
    // No real map makes a text longer than this.
    if (mapped.size() > 12 * text.size()) break;
    const icu::UnicodeString grapheme = source.tempSubStringBetween(begin, end);
    const std::string bytes = ToUtf8(grapheme);
    if (const auto whole = bytes.size() < 6 ? map.Find(bytes) : std::nullopt) {
      mapped += *whole;
      continue;
    }
    ForEachCharacter(grapheme, [&](UChar32 c) {
      const std::string own = ToUtf8(icu::UnicodeString(c));
      mapped += map.Find(own).value_or(own);
    });
  }
  icu::UnicodeString result;
  ForEachCharacter(FromUtf8(mapped),
                   [&](UChar32 c) { result.append(u_isUWhiteSpace(c) != 0 || c == u'▁' ? ' ' : c); });
  return ToUtf8(result);
}

}  // namespace scorenet
