#pragma once

#include <algorithm>
#include <string>
#include <string_view>

// Trimming, case folding and Unicode normalisation.
namespace scorenet {

// Such as "15.0". Characters that a later version assigns may fold and split differently under it.
std::string UnicodeVersion();

bool IsAscii(std::string_view text);

// Without the ASCII white space at either end.
std::string_view Trim(std::string_view text);

// Whether `text` equals `lower_case`, ignoring ASCII case.
inline bool EqualsInAnyCase(std::string_view text, std::string_view lower_case) {
  return std::ranges::equal(text, lower_case, {}, [](char c) { return c >= 'A' && c <= 'Z' ? c | 0x20 : c; });
}

// The form in which text is compared: Unicode's NFKC with case folding, trimmed. The view is into
// `storage`. Bytes that are not UTF-8 pass through.
std::string_view Fold(std::string_view text, std::string& storage);
std::string Fold(std::string_view text);

}  // namespace scorenet
