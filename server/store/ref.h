#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "server/base/status.h"

namespace scorenet {

constexpr std::string_view kLiveAlias = "live";

// NAME, NAME@3 or NAME@staging. A view into the text that it was parsed from.
struct ModelRef {
  std::string_view name;
  // Exactly one of these is set.
  uint32_t version = 0;
  std::string_view alias;

  static absl::StatusOr<ModelRef> Parse(std::string_view text);
};

absl::Status CheckName(std::string_view name);
absl::Status CheckAlias(std::string_view alias);

}  // namespace scorenet
