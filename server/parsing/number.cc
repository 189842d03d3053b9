// ParseNumber and ParseErrorMessage of parse.h.

#include <unicode/uchar.h>
#include <unicode/utf8.h>

#include <array>
#include <charconv>
#include <cmath>

#include "server/base/status.h"
#include "server/parsing/parse.h"
#include "server/table/unicode.h"

namespace scorenet {
namespace {

using Kind = Parsed::Kind;
using Decimal = CellFormat::Decimal;

constexpr size_t kLongestNumber = 80;
constexpr std::array<std::string_view, 12> kUnits = {"%", "$", "€", "£", "¥", "₹",
                                                     "₩", "₽", "₺", "₪", "₱", "₫"};

// Fast path, several times faster, for the commonest numbers: digits with an optional minus and, if
// `allows_point`, a decimal point. Up to 15 digits and their power of ten are exact in a double, so the
// quotient is rounded correctly.
inline bool ParseShort(std::string_view text, bool allows_point, double& value) {
  const bool negative = text.starts_with('-');
  text.remove_prefix(negative ? 1 : 0);
  if (text.size() > 15) return false;
  size_t at = 0;
  int64_t digits = 0;
  int64_t power = 1;
  const auto take_digit = [&] {
    if (at == text.size() || text[at] < '0' || text[at] > '9') return false;
    digits = 10 * digits + (text[at++] - '0');
    return true;
  };
  while (take_digit()) {
  }
  if (at == 0) return false;
  value = static_cast<double>(digits);
  if (at + 1 < text.size() && text[at] == '.' && allows_point) {
    for (++at; take_digit();) power *= 10;
    value = static_cast<double>(digits) / static_cast<double>(power);
  }
  value *= negative ? -1 : 1;
  return at == text.size();
}

std::optional<double> ParsePlain(std::string_view text) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size() || !std::isfinite(value)) return std::nullopt;
  return value;
}

bool Strip(std::string_view& text, std::string_view prefix, std::string_view suffix = "") {
  if (text.size() <= prefix.size() + suffix.size() || !text.starts_with(prefix) || !text.ends_with(suffix))
    return false;
  text = Trim(text.substr(prefix.size(), text.size() - prefix.size() - suffix.size()));
  return true;
}

// Accounting notation writes a negative number as (15) or 15-.
bool StripMinus(std::string_view& text) {
  return Strip(text, "-") || Strip(text, "−") || Strip(text, "(", ")") || Strip(text, "", "-");
}

std::string_view StripUnit(std::string_view& text) {
  for (const std::string_view unit : kUnits) {
    if (Strip(text, unit) || Strip(text, "", unit)) return unit;
  }
  return {};
}

// Thousands come in threes; in India, in twos before the last three.
bool IsGrouped(std::string_view whole, char separator) {
  size_t at = whole.find(separator);
  if (at == 0 || at > 3 || whole.front() == '0') return false;
  for (size_t next = whole.find(separator, at + 1); next != std::string_view::npos;
       next = whole.find(separator, at + 1)) {
    const size_t digits = next - std::exchange(at, next) - 1;
    if (digits != 3 && (digits != 2 || separator != ',')) return false;
  }
  return whole.size() - at == 4;
}

// Reads unsigned digits whose decimal mark is `mark`.
std::optional<double> ParseDigits(std::string_view text, char mark) {
  const std::string_view whole = text.substr(0, text.find(mark));
  std::string plain(text);
  const size_t grouping = whole.find_first_of(".,' ");
  if (grouping != std::string_view::npos) {
    const char separator = whole[grouping];
    if (!IsGrouped(whole, separator) || text.find(separator, whole.size()) != std::string_view::npos)
      return std::nullopt;
    std::erase(plain, separator);
  }
  if (mark == ',' && plain.contains('.')) return std::nullopt;
  std::replace(plain.begin(), plain.end(), mark, '.');
  return plain.starts_with('-') ? std::nullopt : ParsePlain(plain);
}

Parsed Choose(std::optional<double> by_point, std::optional<double> by_comma, Decimal decimal) {
  if (!by_point && !by_comma) return {};
  if (decimal == Decimal::kUnknown) {
    if (!by_point || !by_comma || *by_point == *by_comma)
      return {Kind::kValue, by_point ? *by_point : *by_comma};
    return {.kind = Kind::kUnclear,
            .advice = "could have a decimal point or a decimal comma; say which with `format.decimal`"};
  }
  if (const auto stated = decimal == Decimal::kPoint ? by_point : by_comma) return {Kind::kValue, *stated};
  return {.kind = Kind::kUnclear,
          .advice = decimal == Decimal::kPoint ? "has a decimal comma where a point was expected; if all "
                                                 "numbers do, use `format.decimal` comma"
                                               : "has a decimal point where a comma was expected; if all "
                                                 "numbers do, use `format.decimal` point"};
}

// Finds superscripts and the like, as NFKC folding would turn 10² into 102.
bool HasRaisedDigit(std::string_view text) {
  for (size_t at = 0; at < text.size();) {
    UChar32 c = 0;
    U8_NEXT(reinterpret_cast<const uint8_t*>(text.data()), at, text.size(), c);
    if (c > 0x7f && u_charType(c) == U_OTHER_NUMBER) return true;
  }
  return false;
}

Parsed ParseDecorated(std::string_view raw, Decimal decimal) {
  if (HasRaisedDigit(raw)) return {};
  std::string storage;
  std::string_view text = Fold(raw, storage);
  if (text == "none" || text == "nat" || text == "-" || text == "." || text == "–" || text == "—")
    return {Kind::kMissing};
  if (text.find_first_of("0123456789") == std::string_view::npos) return {};
  bool negative = StripMinus(text);
  if (!negative) Strip(text, "+");
  const std::string_view unit = StripUnit(text);
  negative = negative || StripMinus(text);
  if (text.find_first_not_of("0123456789.,' e+-") != std::string_view::npos) return {};
  Parsed parsed = Choose(ParseDigits(text, '.'), ParseDigits(text, ','), decimal);
  parsed.value = negative ? -parsed.value : parsed.value;
  parsed.unit = unit;
  return parsed;
}

}  // namespace

Parsed ParseNumber(const Cell& cell) {
  if (!cell.is_text()) {
    if (cell.is_number() && std::isfinite(cell.number)) return {Kind::kValue, cell.number};
    return {IsBlank(cell) ? Kind::kMissing : Kind::kOther};
  }
  const Decimal decimal =
      cell.format.decimal == Decimal::kProbablyPoint ? Decimal::kPoint : cell.format.decimal;
  if (double value = 0; ParseShort(cell.text, decimal == Decimal::kPoint, value))
    return {Kind::kValue, value};
  if (decimal == Decimal::kPoint || !cell.text.contains('.')) {
    const bool is_percent = cell.text.ends_with('%');
    if (const auto value = ParsePlain(cell.text.substr(0, cell.text.size() - (is_percent ? 1 : 0))))
      return {Kind::kValue, *value, is_percent ? "%" : ""};
  }
  if (IsMissing(cell)) return {Kind::kMissing};
  return cell.text.size() > kLongestNumber ? Parsed{} : ParseDecorated(cell.text, decimal);
}

std::string ParseErrorMessage(const Cell& cell, const Parsed& parsed, std::string_view wanted) {
  if (parsed.kind == Kind::kUnclear) return fmt::format("{} {}", Quoted(cell), parsed.advice);
  return fmt::format("expected {}, got {}", wanted, Quoted(cell));
}

}  // namespace scorenet
