#include "input/format_clues.h"

#include <algorithm>
#include <charconv>

#include "absl/strings/ascii.h"

namespace scorenet::cli {
namespace {

using Format = v1::CellFormat;

constexpr std::string_view kDigits = "0123456789";

Format::Decimal DecimalOfFile(std::span<const FormatClues> columns, char separator) {
  size_t points = 0;
  size_t commas = 0;
  size_t unclear_commas = 0;
  for (const FormatClues& column : columns) {
    points += column.points;
    commas += column.commas;
    unclear_commas += column.unclear_commas;
  }
  // Between commas, a cell such as "3,7" may well be a list, and must not turn another column's 1,900
  // into 1.9.
  if (commas > points) return separator == ',' ? Format::UNKNOWN : Format::COMMA;
  const auto has_commas = [](const FormatClues& column) {
    return column.commas > column.points + column.unclear_commas;
  };
  if (separator != ',' && std::ranges::any_of(columns, has_commas)) return Format::UNKNOWN;
  // Semicolons are what spreadsheets write where the comma is the decimal mark.
  const bool is_doubtful = separator == ';' || (separator != ',' && unclear_commas > 0);
  return points == 0 && is_doubtful ? Format::UNKNOWN : Format::POINT;
}

Format::Decimal DecimalOfColumn(const FormatClues& column, Format::Decimal of_file, char separator) {
  // One stray cell must not outweigh many that the file's mark would read another way.
  if (column.commas > column.points + column.unclear_commas && separator != ',') return Format::COMMA;
  if (column.points > column.commas + (of_file == Format::COMMA ? column.unclear_points : 0))
    return Format::POINT;
  if (of_file != Format::POINT || column.padded_points == 0 || column.long_wholes > 0) return of_file;
  // A writer of decimals would give 950 as many places as 23.800.
  return column.short_wholes > 0 ? Format::UNKNOWN : Format::PROBABLY_POINT;
}

Format::DateOrder OrderOfColumn(const FormatClues& column) {
  std::array<size_t, 4> misfits = column.misfits;
  // Where both fit, the number that takes more values is the day. Hyphens often have the year first.
  constexpr size_t kManyDays = 20;
  const size_t firsts = column.firsts.count();
  const size_t lasts = column.lasts.count();
  if (firsts > lasts && (!column.has_hyphens || firsts >= kManyDays)) ++misfits[Format::YEAR_FIRST];
  if (column.has_hyphens && lasts >= std::max(kManyDays, 2 * firsts) && misfits[Format::YEAR_FIRST] == 0)
    return Format::YEAR_FIRST;
  const auto* best = std::min_element(misfits.begin() + 1, misfits.end());
  const bool is_sole = std::count(misfits.begin() + 1, misfits.end(), *best) == 1;
  return is_sole ? static_cast<Format::DateOrder>(best - misfits.begin()) : Format::UNSTATED;
}

// The order of all the columns that show one, if they agree.
Format::DateOrder OrderOfFile(std::span<const FormatClues> columns) {
  Format::DateOrder order = Format::UNSTATED;
  for (const FormatClues& column : columns) {
    const Format::DateOrder own = OrderOfColumn(column);
    if (own != Format::UNSTATED && order != Format::UNSTATED && own != order) return Format::UNSTATED;
    if (own != Format::UNSTATED) order = own;
  }
  return order;
}

}  // namespace

void FormatClues::Add(std::string_view cell) {
  constexpr size_t kLongest = 40;
  if (cell.size() > kLongest || cell.empty() || cell == "0") return;
  if (std::ranges::all_of(cell, absl::ascii_isdigit))
    return static_cast<void>(++(cell.size() > 3 ? long_wholes : short_wholes));
  AddDate(cell);
  AddNumber(cell);
}

void FormatClues::AddNumber(std::string_view cell) {
  const size_t first = cell.find_first_of(kDigits);
  if (first == std::string_view::npos || std::ranges::any_of(cell, absl::ascii_isalpha)) return;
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
    (mark == ',' ? points : commas) += groups ? 1 : 0;
  } else if (!could_group) {
    ++(mark == '.' ? points : commas);
  } else if (mark == ',') {
    ++(cell.starts_with('$') || cell.starts_with("£") ? points : unclear_commas);
  } else if (!cell.ends_with('%')) {
    ++unclear_points;
    padded_points += fraction.back() == '0' ? 1 : 0;
  }
}

void FormatClues::AddDate(std::string_view cell) {
  std::array<unsigned, 3> parts{};
  const char* at = cell.data();
  const char* const end = at + cell.size();
  for (size_t i = 0; i < parts.size(); ++i) {
    const auto [next, error] = std::from_chars(at, end, parts[i]);
    if (error != std::errc() || (i < 2 && (next == end || (*next != '/' && *next != '-' && *next != '.'))))
      return;
    at = next + (i < 2 ? 1 : 0);
  }
  const auto [first, second, last] = parts;
  const auto is_day = [](unsigned month, unsigned day) {
    return month >= 1 && month <= 12 && day >= 1 && day <= 31;
  };
  const std::array<bool, 4> fits = {false, is_day(second, first), is_day(first, second),
                                    first < 100 && is_day(second, last)};
  if (!std::ranges::contains(fits, true)) return;
  for (size_t order = 0; order < fits.size(); ++order) misfits[order] += fits[order] ? 0 : 1;
  if (last >= 100) return;
  firsts.set(first);
  lasts.set(last);
  has_hyphens = cell.find('-') < cell.find(' ');
}

std::vector<v1::CellFormat> SettleFormats(std::span<const FormatClues> columns, char separator,
                                          const FileOptions& options) {
  const Format::Decimal decimal = DecimalOfFile(columns, separator);
  const Format::DateOrder order = OrderOfFile(columns);
  std::vector<Format> formats;
  for (const FormatClues& column : columns) {
    Format& format = formats.emplace_back();
    format.set_decimal(options.decimal.value_or(DecimalOfColumn(column, decimal, separator)));
    const Format::DateOrder own = OrderOfColumn(column);
    // Only a column of numbers alone can have a two-digit year first.
    const bool borrows = own == Format::UNSTATED && (order != Format::YEAR_FIRST || column.firsts.any());
    format.set_date_order(options.date_order.value_or(borrows ? order : own));
  }
  return formats;
}

}  // namespace scorenet::cli
