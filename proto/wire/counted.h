#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace scorenet {

// "1 row" or "2 rows". The noun's plural must end in a plain "s".
inline std::string Counted(uint64_t count, std::string_view noun) {
  return std::to_string(count).append(" ").append(noun).append(count == 1 ? "" : "s");
}

}  // namespace scorenet
