#include "server/text/tokenizer.h"

#include <unicode/uchar.h>
#include <unicode/utf8.h>

#include <array>
#include <bit>
#include <cstring>

#include "server/base/hash.h"
#include "server/table/unicode.h"

namespace scorenet {
namespace {

enum class Role : uint8_t { kSpace, kLetter, kMark, kWholeWord };

constexpr std::array<Role, 128> kAsciiRoles = [] {
  std::array<Role, 128> roles{};
  for (int c = '!'; c <= '~'; ++c) {
    const bool is_letter = (c >= '0' && c <= '9') || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || c == '_';
    roles[c] = is_letter ? Role::kLetter : Role::kMark;
  }
  return roles;
}();

Role RoleOf(UChar32 c) {
  if (c >= 0x4e00 && c <= 0x9fff) return Role::kWholeWord;  // the common Han characters, without a look-up
  const uint32_t category = c < 0 ? U_GC_CC_MASK : U_GET_GC_MASK(c);
  if ((category & (U_GC_Z_MASK | U_GC_CC_MASK | U_GC_CF_MASK)) != 0) return Role::kSpace;
  if ((category & U_GC_SO_MASK) != 0) return Role::kWholeWord;
  if ((category & (U_GC_L_MASK | U_GC_M_MASK | U_GC_N_MASK)) == 0) return Role::kMark;
  // Unicode's line-break class identifies scripts without spaces: ideographs, kana, Thai and its neighbours.
  const int32_t breaking = u_getIntPropertyValue(c, UCHAR_LINE_BREAK);
  const bool lacks_spaces = breaking == U_LB_IDEOGRAPHIC || breaking == U_LB_COMPLEX_CONTEXT ||
                            breaking == U_LB_CONDITIONAL_JAPANESE_STARTER;
  return lacks_spaces ? Role::kWholeWord : Role::kLetter;
}

Role NextBeyondAscii(std::string_view text, size_t& at) {
  UChar32 c = 0;
  U8_NEXT(reinterpret_cast<const uint8_t*>(text.data()), at, text.size(), c);
  return RoleOf(c);
}

// The role of the character at `at`, which moves past it.
inline Role Next(std::string_view text, size_t& at) {
  const auto byte = static_cast<uint8_t>(text[at]);
  if (byte >= kAsciiRoles.size()) return NextBeyondAscii(text, at);
  ++at;
  return kAsciiRoles[byte];
}

// Counts the leading a-z bytes of folded text, up to 8, by SWAR: a loop would mispredict at each word's end.
size_t LeadingLetters(std::string_view text) {
  constexpr uint64_t kEachByte = 0x0101010101010101;
  uint64_t word = 0;
  if (text.size() < sizeof(word)) return 0;
  std::memcpy(&word, text.data(), sizeof(word));
  const uint64_t letters = (word + kEachByte * (0x80 - 'a')) & ~(word + kEachByte * (0x7f - 'z')) & ~word;
  return std::countr_zero(~letters & kEachByte * 0x80) / 8;
}

// An apostrophe between letters stays in its word.
size_t EndOfWord(std::string_view text, size_t end) {
  for (size_t at = end; at < text.size(); end = at) {
    if (text[at] == '\'' && at + 1 < text.size()) ++at;
    if (Next(text, at) != Role::kLetter) break;
  }
  return end;
}

// Phones and word processors type ’ for '.
void StraightenApostrophes(std::string& text) {
  constexpr std::string_view kCurly = "’";
  size_t kept = text.find(kCurly);
  if (kept == std::string::npos) return;
  for (size_t at = kept; at < text.size(); ++kept) {
    const bool is_curly = std::string_view(text).substr(at).starts_with(kCurly);
    text[kept] = is_curly ? '\'' : text[at];
    at += is_curly ? kCurly.size() : 1;
  }
  text.resize(kept);
}

}  // namespace

const std::vector<Token>& Tokenizer::Split(std::string_view text) {
  Fold(text, folded_);
  StraightenApostrophes(folded_);
  const std::string_view folded = folded_;
  tokens_.clear();
  for (size_t at = 0; at < folded.size();) {
    // Most of a text in Latin script is short words with a space after each.
    if (const size_t letters = LeadingLetters({folded.data() + at, folded.size() - at});
        letters > 0 && folded_[at + letters] == ' ') {
      const std::string_view word(folded.data() + at, letters);
      tokens_.push_back({word, Hash(word), true});
      at += letters + 1;
      continue;
    }
    const size_t begin = at;
    const Role role = Next(folded, at);
    if (role == Role::kSpace) continue;
    if (role == Role::kLetter) at = EndOfWord(folded, at);
    const std::string_view token(folded.data() + begin, at - begin);
    tokens_.push_back({token, Hash(token), role != Role::kMark});
  }
  return tokens_;
}

size_t CountWords(std::string_view text) {
  size_t words = 0;
  bool inside = false;
  for (size_t at = 0; at < text.size();) {
    const Role role = Next(text, at);
    words += role == Role::kWholeWord || (role == Role::kLetter && !inside) ? 1 : 0;
    inside = role == Role::kLetter || (inside && role == Role::kMark);
  }
  return words;
}

}  // namespace scorenet
