#include "server/base/status.h"

#include <spdlog/spdlog.h>
#include <unicode/uchar.h>
#include <unicode/utf8.h>

#include <cstdint>

namespace scorenet {

std::string Quoted(std::string_view text) {
  constexpr size_t kMaxBytes = 60;
  const auto* bytes = reinterpret_cast<const uint8_t*>(text.data());
  std::string quoted = "\"";
  size_t at = 0;
  while (at < text.size() && at < kMaxBytes) {
    const size_t start = at;
    UChar32 character = 0;
    U8_NEXT(bytes, at, text.size(), character);
    if (character >= ' ' && u_charType(character) != U_CONTROL_CHAR &&
        u_hasBinaryProperty(character, UCHAR_BIDI_CONTROL) == 0) {
      quoted += text.substr(start, at - start);
    } else {
      for (size_t i = start; i < at; ++i) quoted += fmt::format("\\x{:02x}", bytes[i]);
    }
  }
  return quoted + (at < text.size() ? "...\"" : "\"");
}

absl::Status CatchExceptions(const std::function<absl::Status()>& work) {
  try {
    return work();
  } catch (const std::bad_alloc&) {
    return Exhausted("the server ran out of memory");
  } catch (const std::system_error& error) {
    return Exhausted("the server ran out of threads or files: {}", error.what());
  } catch (const std::exception& error) {
    // what() could quote a user's data, so it goes to the caller but not to the log.
    spdlog::error("a call failed with {}", typeid(error).name());
    return absl::InternalError(error.what());
  }
}

}  // namespace scorenet
