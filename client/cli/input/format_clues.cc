#include "input/format_clues.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "absl/strings/ascii.h"

namespace scorenet::cli {
namespace {

constexpr std::string_view kDigits = "0123456789";

}  // namespace

void FormatClues::Add(std::string_view cell) {
  constexpr size_t kLongest = 40;
  if (cell.size() > kLongest || std::ranges::all_of(cell, absl::ascii_isdigit)) return;
  AddDate(cell);
  if (std::ranges::none_of(cell, absl::ascii_isalpha)) AddNumber(cell);
}

void FormatClues::AddNumber(std::string_view cell) {
  const size_t first = cell.find_first_of(kDigits);
  if (first == std::string_view::npos) return;
  const std::string_view number = cell.substr(first, cell.find_last_of(kDigits) + 1 - first);
  const size_t last_mark = number.find_last_of(".,");
  if (last_mark == std::string_view::npos || number.find_first_of("-/:") != std::string_view::npos) return;
  const char mark = number[last_mark];
  const std::string_view fraction = number.substr(last_mark + 1);
  if (fraction.find_first_not_of(kDigits) != std::string_view::npos) return;
  const bool could_group = fraction.size() == 3 && number.front() != '0' && last_mark <= 3;
  if (number.find(mark) != last_mark) {
    // A mark that repeats groups thousands, unless this is a date or a list.
    const bool groups =
        fraction.size() == 3 && last_mark >= 4 && number[last_mark - 4] == mark && number.size() <= 11;
    (mark == ',' ? points_ : commas_) += groups ? 1 : 0;
  } else if (!could_group) {
    ++(mark == '.' ? points_ : commas_);
  } else if (mark == ',') {
    ++(cell.starts_with('$') || cell.starts_with("£") ? points_ : unclear_commas_);
  }
}

void FormatClues::AddDate(std::string_view cell) {
  std::array<int, 3> parts{};
  const char* at = cell.data();
  const char* const end = at + cell.size();
  for (size_t i = 0; i < parts.size(); ++i) {
    const auto [next, error] = std::from_chars(at, end, parts[i]);
    if (error != std::errc() || (i < 2 && (next == end || (*next != '/' && *next != '-' && *next != '.'))))
      return;
    at = next + (i < 2 ? 1 : 0);
  }
  const auto [first, second, year] = parts;
  if (year < 1000 || std::max(first, second) > 31 || std::min(first, second) > 12) return;
  days_first_ += first > 12 ? 1 : 0;
  months_first_ += second > 12 ? 1 : 0;
}

v1::CellFormat::Decimal FormatClues::Decimal(char separator) const {
  // Between commas, a cell such as "3,7" may well be a list, and must not turn another column's 1,900
  // into 1.9.
  if (commas_ > points_) return separator == ',' ? v1::CellFormat::UNKNOWN : v1::CellFormat::COMMA;
  // Semicolons are what spreadsheets write where the comma is the decimal mark.
  const bool is_doubtful = separator == ';' || (separator != ',' && unclear_commas_ > 0);
  return points_ == 0 && is_doubtful ? v1::CellFormat::UNKNOWN : v1::CellFormat::POINT;
}

v1::CellFormat::DateOrder FormatClues::DateOrder() const {
  if (days_first_ == months_first_) return v1::CellFormat::UNSTATED;
  return days_first_ > months_first_ ? v1::CellFormat::DAY_FIRST : v1::CellFormat::MONTH_FIRST;
}

}  // namespace scorenet::cli
