// ParseDate of parse.h.

#include <algorithm>
#include <array>
#include <chrono>
#include <tuple>

#include "absl/strings/ascii.h"
#include "server/parsing/clock.h"
#include "server/parsing/parse.h"
#include "server/table/unicode.h"

namespace scorenet {
namespace {

using Kind = Parsed::Kind;
using DateOrder = CellFormat::DateOrder;

constexpr size_t kLongestDate = 60;
constexpr std::array<std::string_view, 12> kMonths = {"january",   "february", "march",    "april",
                                                      "may",       "june",     "july",     "august",
                                                      "september", "october",  "november", "december"};
constexpr std::array<std::string_view, 7> kWeekdays = {"monday", "tuesday",  "wednesday", "thursday",
                                                       "friday", "saturday", "sunday"};

// A date's numbers and month name. The shape has a letter for each: Y for four digits, n for one or two,
// M for a month's name.
struct Parts {
  std::string shape;
  std::array<int, 3> values{};
  std::array<bool, 3> has_two_digits{};
  char separator = 0;
};

template <size_t N>
int PositionAmong(std::string_view word, const std::array<std::string_view, N>& names) {
  const auto* found =
      std::find_if(names.begin(), names.end(), [word](auto name) { return name.starts_with(word); });
  return word.size() < 3 || found == names.end() ? 0 : static_cast<int>(found - names.begin()) + 1;
}

std::string_view TakeRun(std::string_view& text, bool (*belongs)(unsigned char)) {
  const std::string_view run =
      text.substr(0, std::find_if_not(text.begin(), text.end(), belongs) - text.begin());
  text.remove_prefix(run.size());
  return run;
}

std::optional<Parts> Split(std::string_view text) {
  Parts parts;
  const auto add = [&parts](char letter, int value, bool has_two_digits = false) {
    if (const size_t at = parts.shape.size(); at < parts.values.size())
      std::tie(parts.values[at], parts.has_two_digits[at]) = std::pair(value, has_two_digits);
    parts.shape += letter;
  };
  while (!text.empty()) {
    if (const auto digits = TakeRun(text, absl::ascii_isdigit); !digits.empty()) {
      if (digits.size() > 2 && digits.size() != 4) return std::nullopt;
      add(digits.size() == 4 ? 'Y' : 'n', std::stoi(std::string(digits)), digits.size() == 2);
    } else if (const auto word = TakeRun(text, absl::ascii_isalpha); !word.empty()) {
      const bool is_filler =
          word == "st" || word == "nd" || word == "rd" || word == "th" || PositionAmong(word, kWeekdays) != 0;
      if (!is_filler && PositionAmong(word, kMonths) == 0) return std::nullopt;
      if (!is_filler) add('M', PositionAmong(word, kMonths));
    } else if (text.starts_with("年") || text.starts_with("月") || text.starts_with("日")) {
      text.remove_prefix(3);
    } else {
      if (!std::string_view("-/., ").contains(text.front())) return std::nullopt;
      if (parts.separator == 0) parts.separator = text.front();
      text.remove_prefix(1);
    }
  }
  return parts;
}

Parsed Day(int year, int month, int day) {
  if (year < 1000 || month < 1 || month > 12 || day < 1 || day > 31) return {};
  const std::chrono::year_month_day date = std::chrono::year(year) / month / day;
  return date.ok() ? Parsed{Kind::kValue,
                            static_cast<double>(std::chrono::sys_days(date).time_since_epoch().count())}
                   : Parsed{};
}

// Fast path for YYYY-MM-DD, which most files use.
Parsed IsoDay(std::string_view text) {
  if (text.size() != 10 || text[4] != '-' || text[7] != '-') return {};
  bool has_digits = true;
  const auto number = [&](size_t begin, size_t end) {
    int value = 0;
    for (const char c : text.substr(begin, end - begin)) {
      has_digits = has_digits && absl::ascii_isdigit(c);
      value = 10 * value + c - '0';
    }
    return value;
  };
  const Parsed day = Day(number(0, 4), number(5, 7), number(8, 10));
  return has_digits ? day : Parsed{};
}

// Builds the date, taking its two- or four-digit year from part `at`.
ParsedDate DayIn(const Parts& parts, size_t at, int month, int day, const DateRules& rules) {
  const int year = parts.values[at];
  if (parts.shape[at] == 'Y') return {Day(year, month, day)};
  if (!parts.has_two_digits[at] || Day(2000, month, day).kind != Kind::kValue) return {};
  if (rules.first_year == 0) {
    return {{.kind = Kind::kUnclear,
             .advice = "has a two-digit year, and the model was trained without those; write years in full"}};
  }
  return {Day(rules.first_year + (year + 100 - rules.first_year % 100) % 100, month, day), {}, year};
}

// Resolves the order of day, month and year in three numbers that do not start with a four-digit year.
ParsedDate InOrder(const Parts& parts, const DateRules& rules) {
  const auto [a, b, c] = parts.values;
  const bool may_start_with_year = parts.shape == "nnn";
  // Indexed by DateOrder - 1: day first, month first, year first.
  const std::array<ParsedDate, 3> readings = {
      DayIn(parts, 2, b, a, rules), DayIn(parts, 2, a, b, rules),
      may_start_with_year ? DayIn(parts, 0, b, c, rules) : ParsedDate{}};
  const auto is_date = [](const Parsed& reading) { return reading.kind != Kind::kOther; };
  const auto* first = std::ranges::find_if(readings, is_date);
  if (first == readings.end()) return {};
  if (rules.order != DateOrder::kUnstated && (rules.order != DateOrder::kYearFirst || may_start_with_year)) {
    const ParsedDate& stated = readings[static_cast<size_t>(rules.order) - 1];
    if (is_date(stated)) return stated;
    return {{.kind = Kind::kUnclear,
             .advice = "has day and month in the other order than expected; see `format.date_order`"}};
  }
  const auto agrees = [&](const Parsed& other) { return !is_date(other) || other.value == first->value; };
  // Where dates are written with dots, the day comes first.
  if (parts.separator == '.' || std::ranges::all_of(readings, agrees)) return *first;
  return {{.kind = Kind::kUnclear,
           .advice = "could have the day, the month or the year first; say which with `format.date_order`"}};
}

ParsedDate Interpret(const Parts& parts, const DateRules& rules) {
  const auto [a, b, c] = parts.values;
  const std::string& shape = parts.shape;
  const bool has_dash = parts.separator == '-' || parts.separator == '/';
  if (shape == "Ynn" || shape == "YMn") return DayIn(parts, 0, b, c, rules);
  if (shape == "nnY" || (shape == "nnn" && parts.separator != ' ')) {
    ParsedDate date = InOrder(parts, rules);
    date.has_order = true;
    return date;
  }
  if (shape == "nMn" && (a > 31 || rules.order == DateOrder::kYearFirst)) return DayIn(parts, 0, b, c, rules);
  if (shape == "nMY" || shape == "nMn") return DayIn(parts, 2, b, a, rules);
  if (shape == "MnY" || shape == "Mnn") return DayIn(parts, 2, a, b, rules);
  if (shape == "MY" || ((shape == "nY" || shape == "Mn") && has_dash)) return DayIn(parts, 1, a, 1, rules);
  if (shape == "YM" || (shape == "Yn" && (has_dash || parts.separator == 0)))
    return DayIn(parts, 0, b, 1, rules);
  return {};
}

ParsedDate ParseDay(std::string_view text, const DateRules& rules) {
  if (const Parsed iso = IsoDay(text); iso.kind == Kind::kValue) return {iso};
  if (text.size() == 8 && std::ranges::all_of(text, absl::ascii_isdigit)) {
    const int digits = std::stoi(std::string(text));
    return {Day(digits / 10000, digits / 100 % 100, digits % 100)};
  }
  const std::optional<Parts> parts = Split(text);
  return parts ? Interpret(*parts, rules) : ParsedDate{};
}

// `seconds` count from the start of the date's day, and may lie outside it. Parts of a second are dropped.
void SetTime(double seconds, ParsedDate& date) {
  constexpr double kDaySeconds = 86'400;
  const double days = std::floor(seconds / kDaySeconds);
  date.value += days;
  date.hour = (std::floor(seconds) - days * kDaySeconds) / 3600;
}

// Rewrites the timestamps of SAS (15mar2024:14:30:00), of DB2 and Oracle (2024-03-15-14.30.00) and of basic
// ISO 8601 (20240315t143000z) with a space before the time, and colons in it.
void NormalizeClock(std::string& text) {
  const auto has_at = [&](size_t at, std::string_view shape) {
    return std::ranges::equal(
        shape, std::string_view(text).substr(std::min(at, text.size()), shape.size()),
        [](char wanted, char c) { return wanted == '9' ? absl::ascii_isdigit(c) : wanted == c; });
  };
  if (has_at(0, "99999999t999999")) return static_cast<void>(text.insert(13, ":").insert(11, ":"));
  for (size_t at = 7; at <= 11; ++at) {
    if (absl::ascii_isdigit(text[0]) && (has_at(at, "-99.99.99") || has_at(at, " 99.99.99"))) {
      text[at + 3] = text[at + 6] = ':';
    } else if (!has_at(at, ":99:99") || !absl::ascii_isalpha(text[2]) || text.find(' ') < at) {
      continue;
    }
    text[at] = ' ';
    return;
  }
}

}  // namespace

ParsedDate ParseDate(const Cell& cell, const DateRules& rules) {
  if (const Parsed iso = IsoDay(cell.text); iso.kind == Kind::kValue) return {iso};
  if (IsMissing(cell) || IsPythonNull(cell)) return {{Kind::kMissing}};
  if (cell.kind == Cell::Kind::kTime) {
    ParsedDate date{{Kind::kValue}, {}, {}, /*has_zone=*/true};
    SetTime(cell.number, date);
    return date;
  }
  std::string spelled;
  const std::string_view raw = Spelling(cell, spelled);
  if (raw.size() > kLongestDate || std::none_of(raw.begin(), raw.end(), absl::ascii_isdigit)) return {};
  std::string text = Fold(raw);
  NormalizeClock(text);
  const size_t colon = text.find(':');
  const size_t day_end = colon == std::string_view::npos ? colon : text.find_last_of(" t", colon);
  DateRules own = rules;
  if (cell.format.date_order != DateOrder::kUnstated) own.order = cell.format.date_order;
  ParsedDate date = ParseDay(std::string_view(text).substr(0, day_end), own);
  if (date.kind != Kind::kValue || day_end == std::string_view::npos) return date;
  if (const std::optional<ClockTime> time = ParseClock(std::string_view(text).substr(day_end + 1))) {
    date.has_zone = time->offset.has_value();
    SetTime(std::round(3600 * (time->hour - (rules.converts_to_utc ? time->offset.value_or(0) : 0))), date);
  }
  return date;
}

}  // namespace scorenet
