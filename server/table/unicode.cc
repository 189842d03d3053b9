#include "server/table/unicode.h"

#include <unicode/bytestream.h>
#include <unicode/normalizer2.h>
#include <unicode/uchar.h>
#include <unicode/utf8.h>

#include <cstdint>
#include <cstring>

namespace scorenet {
namespace {

constexpr uint64_t kEachByte = 0x0101010101010101;

bool IsSpace(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

// Eight bytes at a time (SWAR): adding 0x80 - c to an ASCII byte sets its top bit if the byte is at least c.
void LowerAscii(std::string& text) {
  size_t at = 0;
  for (uint64_t word = 0; at + 8 <= text.size(); at += 8) {
    std::memcpy(&word, &text[at], 8);
    const uint64_t upper = (word + kEachByte * (0x80 - 'A')) & ~(word + kEachByte * (0x7f - 'Z'));
    word |= (upper & (kEachByte * 0x80)) >> 2;
    std::memcpy(&text[at], &word, 8);
  }
  for (; at < text.size(); ++at) {
    if (text[at] >= 'A' && text[at] <= 'Z') text[at] |= 0x20;
  }
}

// ICU takes quadratic time over a run of combining marks, so it gets short pieces. Each ends at a
// normalisation boundary, unless the run is longer than any real language has.
size_t NextPiece(const icu::Normalizer2& normalizer, std::string_view text) {
  constexpr size_t kLeast = 256;
  const auto* bytes = reinterpret_cast<const uint8_t*>(text.data());
  size_t end = std::min(kLeast, text.size());
  while (end < text.size() && U8_IS_TRAIL(bytes[end])) ++end;
  for (size_t next = end; end < std::min(2 * kLeast, text.size()); end = next) {
    UChar32 c = 0;
    U8_NEXT(bytes, next, text.size(), c);
    if (c < 0 || normalizer.hasBoundaryBefore(c) != 0) break;
  }
  return end;
}

}  // namespace

std::string UnicodeVersion() {
  UVersionInfo version;
  u_getUnicodeVersion(version);
  return std::to_string(version[0]) + "." + std::to_string(version[1]);
}

bool IsAscii(std::string_view text) {
  uint64_t bits = 0;
  size_t at = 0;
  for (uint64_t word = 0; at + 8 <= text.size(); at += 8) {
    std::memcpy(&word, &text[at], 8);
    bits |= word;
  }
  for (; at < text.size(); ++at) bits |= static_cast<uint8_t>(text[at]);
  return (bits & (kEachByte * 0x80)) == 0;
}

std::string_view Trim(std::string_view text) {
  while (!text.empty() && IsSpace(text.front())) text.remove_prefix(1);
  while (!text.empty() && IsSpace(text.back())) text.remove_suffix(1);
  return text;
}

std::string_view Fold(std::string_view text, std::string& storage) {
  if (IsAscii(text)) {
    storage = Trim(text);
    LowerAscii(storage);
    return storage;
  }
  UErrorCode error = U_ZERO_ERROR;
  static const icu::Normalizer2* const normalizer = icu::Normalizer2::getNFKCCasefoldInstance(error);
  storage.clear();
  icu::StringByteSink<std::string> sink(&storage);
  while (!text.empty()) {
    const size_t piece = NextPiece(*normalizer, text);
    normalizer->normalizeUTF8(0, {text.data(), static_cast<int32_t>(piece)}, sink, nullptr, error);
    text.remove_prefix(piece);
  }
  return Trim(storage);
}

std::string Fold(std::string_view text) {
  std::string storage;
  return std::string(Fold(text, storage));
}

}  // namespace scorenet
