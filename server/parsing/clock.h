#pragma once

#include <optional>
#include <string_view>

// Parsing of a time of day and its UTC offset.
namespace scorenet {

struct ClockTime {
  double hour;
  // In hours ahead of UTC.
  std::optional<double> offset;
};

// Reads folded text such as "14:30:05.25+02:00" or "2:30 pm". A zone's name, such as "cet", gives no offset.
std::optional<ClockTime> ParseClock(std::string_view text);

}  // namespace scorenet
