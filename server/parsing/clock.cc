#include "server/parsing/clock.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "server/parsing/parse.h"
#include "server/table/unicode.h"

namespace scorenet {
namespace {

bool Take(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

// Consumes up to two digits and returns their value, or -1 if there are fewer than `least`.
int TakeDigits(std::string_view& text, size_t least) {
  int number = 0;
  size_t count = 0;
  for (; count < std::min<size_t>(2, text.size()) && absl::ascii_isdigit(text[count]); ++count)
    number = 10 * number + (text[count] - '0');
  text.remove_prefix(count);
  return count < least ? -1 : number;
}

// False if the text is neither empty nor a time zone.
bool ReadZone(std::string_view text, std::optional<double>& offset) {
  if (Take(text, "utc") || Take(text, "gmt") || Take(text, "z")) offset = 0;
  const bool is_behind = Take(text, "-");
  if (!is_behind && !Take(text, "+"))
    return text.size() <= 5 && std::ranges::all_of(text, absl::ascii_isalpha);
  const int hours = TakeDigits(text, 1);
  const int minutes =
      Take(text, ":") || (!text.empty() && absl::ascii_isdigit(text[0])) ? TakeDigits(text, 2) : 0;
  offset = (is_behind ? -1 : 1) * (hours + minutes / 60.0);
  return hours >= 0 && hours <= 14 && minutes >= 0 && (text.empty() || text[0] == ' ' || text[0] == '[');
}

}  // namespace

std::optional<ClockTime> ParseClock(std::string_view text) {
  int hours = TakeDigits(text, 1);
  const int minutes = Take(text, ":") ? TakeDigits(text, 2) : -1;
  const int seconds = Take(text, ":") ? TakeDigits(text, 2) : 0;
  if (Take(text, ".") || Take(text, ","))
    text.remove_prefix(std::min(text.size(), text.find_first_not_of("0123456789")));
  if (hours < 0 || hours > 23 || minutes < 0 || minutes > 59 || seconds < 0 || seconds > 60)
    return std::nullopt;
  text = Trim(text);
  const bool is_afternoon = Take(text, "pm") || Take(text, "p.m.");
  if (is_afternoon || Take(text, "am") || Take(text, "a.m.")) {
    if (hours > 12) return std::nullopt;
    hours = hours % 12 + (is_afternoon ? 12 : 0);
  }
  ClockTime time{(3600 * hours + 60 * minutes + std::min(seconds, 59)) / 3600.0};
  return ReadZone(Trim(text), time.offset) ? std::optional(time) : std::nullopt;
}

Parsed ParseTime(const Cell& cell) {
  constexpr size_t kLongest = 40;
  if (IsMissing(cell) || IsPythonNull(cell)) return {Parsed::Kind::kMissing};
  std::string storage;
  const auto time = cell.text.size() > kLongest ? std::nullopt : ParseClock(Fold(cell.text, storage));
  return time ? Parsed{Parsed::Kind::kValue, time->hour} : Parsed{};
}

}  // namespace scorenet
