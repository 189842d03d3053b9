// ParseDate of cell.h.

#include <algorithm>
#include <array>
#include <chrono>

#include "absl/strings/ascii.h"
#include "absl/time/civil_time.h"
#include "server/table/cell.h"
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
  char separator = 0;
};

template <size_t N>
int PositionAmong(std::string_view word, const std::array<std::string_view, N>& names) {
  const auto* found =
      std::find_if(names.begin(), names.end(), [word](auto name) { return name.starts_with(word); });
  return word.size() < 3 || found == names.end() ? 0 : static_cast<int>(found - names.begin()) + 1;
}

std::string_view WithoutTime(std::string_view text) {
  const size_t colon = text.find(':');
  return colon == std::string_view::npos ? text : text.substr(0, text.find_last_of(" t", colon));
}

std::string_view TakeRun(std::string_view& text, bool (*belongs)(unsigned char)) {
  const std::string_view run =
      text.substr(0, std::find_if_not(text.begin(), text.end(), belongs) - text.begin());
  text.remove_prefix(run.size());
  return run;
}

std::optional<Parts> Split(std::string_view text) {
  Parts parts;
  const auto add = [&parts](char letter, int value) {
    if (parts.shape.size() < parts.values.size()) parts.values[parts.shape.size()] = value;
    parts.shape += letter;
  };
  while (!text.empty()) {
    if (const auto digits = TakeRun(text, absl::ascii_isdigit); !digits.empty()) {
      if (digits.size() > 2 && digits.size() != 4) return std::nullopt;
      add(digits.size() == 4 ? 'Y' : 'n', std::stoi(std::string(digits)));
    } else if (const auto word = TakeRun(text, absl::ascii_isalpha); !word.empty()) {
      const bool is_filler =
          word == "st" || word == "nd" || word == "rd" || word == "th" || PositionAmong(word, kWeekdays) != 0;
      if (!is_filler && PositionAmong(word, kMonths) == 0) return std::nullopt;
      if (!is_filler) add('M', PositionAmong(word, kMonths));
    } else if (text.starts_with("年") || text.starts_with("月") || text.starts_with("日")) {
      text.remove_prefix(3);
    } else {
      if (std::string_view("-/., ").find(text.front()) == std::string_view::npos) return std::nullopt;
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

// YYYY-MM-DD, which most files have, without the general way's work.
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

Parsed DayAndMonth(const Parts& parts, DateOrder order) {
  const auto [first, second, year] = parts.values;
  const Parsed day_first = Day(year, second, first);
  const Parsed month_first = Day(year, first, second);
  const bool is_day_first = day_first.kind == Kind::kValue;
  const bool is_month_first = month_first.kind == Kind::kValue;
  if (!is_day_first && !is_month_first) return {};
  if (order != DateOrder::kUnstated) {
    const Parsed stated = order == DateOrder::kDayFirst ? day_first : month_first;
    if (stated.kind == Kind::kValue) return stated;
    return {
        .kind = Kind::kUnclear,
        .advice = "has day and month in the other order than expected; see --date-order (format.date_order)"};
  }
  // Where dates are written with dots, the day comes first.
  if (!is_day_first || !is_month_first || first == second || parts.separator == '.') {
    return is_day_first ? day_first : month_first;
  }
  return {.kind = Kind::kUnclear,
          .advice = "could have the day or the month first; say which with --date-order (format.date_order)"};
}

Parsed Interpret(const Parts& parts, DateOrder order) {
  const auto [a, b, c] = parts.values;
  const std::string& shape = parts.shape;
  const bool has_dash = parts.separator == '-' || parts.separator == '/';
  if (shape == "Ynn" || shape == "YMn") return Day(a, b, c);
  if (shape == "nnY") return DayAndMonth(parts, order);
  if (shape == "nMY") return Day(c, b, a);
  if (shape == "MnY") return Day(c, a, b);
  if (shape == "MY" || (shape == "nY" && has_dash)) return Day(b, a, 1);
  if (shape == "YM" || (shape == "Yn" && (has_dash || parts.separator == 0))) return Day(a, b, 1);
  const bool has_short_year =
      shape == "nMn" || shape == "Mnn" || (shape == "Mn" && has_dash) ||
      (shape == "nnn" && parts.separator != ' ' && a * b != 0 && std::min(a, b) <= 12);
  if (!has_short_year) return {};
  return {.kind = Kind::kUnclear,
          .advice =
              "has a two-digit year; write years in full, or declare the field a category with --type "
              "(settings.types)"};
}

}  // namespace

Parsed ParseDate(const Cell& cell, const CellFormat& format) {
  if (const Parsed iso = IsoDay(cell.text); iso.kind == Kind::kValue) return iso;
  if (IsMissing(cell)) return {Kind::kMissing};
  std::string spelled;
  std::string folded;
  const std::string_view raw = Spelling(cell, spelled);
  if (raw.size() > kLongestDate || std::none_of(raw.begin(), raw.end(), absl::ascii_isdigit)) return {};
  const std::string_view text = WithoutTime(Fold(raw, folded));
  if (text.size() == 8 && std::all_of(text.begin(), text.end(), absl::ascii_isdigit)) {
    const int digits = std::stoi(std::string(text));
    return Day(digits / 10000, digits / 100 % 100, digits % 100);
  }
  const std::optional<Parts> parts = Split(text);
  return parts ? Interpret(*parts, format.date_order) : Parsed{};
}

}  // namespace scorenet
