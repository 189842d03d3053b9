#pragma once

#include <string>
#include <string_view>

namespace scorenet {

bool IsAscii(std::string_view text);
bool IsUtf8(std::string_view text);

// Without the ASCII white space at either end.
std::string_view Trim(std::string_view text);

// The form in which text is compared: Unicode's NFKC with case folding, trimmed. The view is into
// `storage`. Bytes that are not UTF-8 pass through.
std::string_view Fold(std::string_view text, std::string& storage);
std::string Fold(std::string_view text);

}  // namespace scorenet
