#pragma once

#include <unicode/ustring.h>

#include <string_view>

namespace scorenet {

// Whether the text may go in a message's string field.
inline bool IsUtf8(std::string_view text) {
  UErrorCode error = U_ZERO_ERROR;
  u_strFromUTF8(nullptr, 0, nullptr, text.data(), static_cast<int32_t>(text.size()), &error);
  return error != U_INVALID_CHAR_FOUND;
}

}  // namespace scorenet
