#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "server/base/status.h"

namespace scorenet {

constexpr std::string_view kLiveAlias = "live";
// Holds the challenger of a split in memory, and keeps it from being deleted. No caller can spell it.
constexpr std::string_view kChallengerAlias = "(challenger)";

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
