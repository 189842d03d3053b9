#include "server/table/cell.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "server/table/unicode.h"

namespace scorenet {
namespace {

template <size_t N>
bool IsAmong(std::string_view text, const std::array<std::string_view, N>& words) {
  return std::any_of(words.begin(), words.end(), [text](std::string_view word) {
    return std::equal(text.begin(), text.end(), word.begin(), word.end(),
                      [](char c, char lower) { return (c >= 'A' && c <= 'Z' ? c | 0x20 : c) == lower; });
  });
}

// Longer runs of digits are codes, which a double would confuse with their neighbours.
constexpr size_t kExactDigits = 15;

}  // namespace

bool IsMissing(const Cell& cell) {
  if (cell.is_number) return std::isnan(cell.number);
  static constexpr std::array<std::string_view, 9> kMarks = {"",  "na",   "n/a",  "nan", "null",
                                                             "?", "#n/a", "<na>", "\\n"};
  const std::string_view text = Trim(cell.text);
  return text.size() <= 4 && IsAmong(text, kMarks);
}

std::string_view Spelling(const Cell& cell, std::string& storage) {
  if (!cell.is_number) return Trim(cell.text);
  storage.clear();
  // Adding 0 turns -0 into 0.
  fmt::format_to(std::back_inserter(storage), "{}", cell.number + 0.0);
  return storage;
}

std::string Quoted(const Cell& cell) {
  std::string storage;
  return Quoted(Spelling(cell, storage));
}

std::string_view LevelKey(const Cell& cell, const CellFormat& format, std::string& storage) {
  if (cell.is_number) return Spelling(cell, storage);
  const std::string_view text = Trim(cell.text);
  // Codes such as 1E5 or 12-3 are not numbers here, only digits with a sign and marks.
  const bool is_numeral = !text.empty() && text.size() <= kExactDigits && text.back() >= '0' &&
                          text.back() <= '9' &&
                          text.find_first_not_of("+-0123456789.,") == std::string_view::npos;
  if (is_numeral) {
    const Parsed parsed = ParseNumber(cell, format);
    if (parsed.kind == Parsed::Kind::kValue)
      return Spelling({.number = parsed.value, .is_number = true}, storage);
  }
  return Fold(text, storage);
}

std::optional<bool> ParseBoolean(const Cell& cell) {
  if (cell.is_number)
    return cell.number == 0 || cell.number == 1 ? std::optional(cell.number == 1) : std::nullopt;
  static constexpr std::array<std::string_view, 7> kTrue = {"true", "yes", "y", "t", "1", "1.0", "1.00"};
  static constexpr std::array<std::string_view, 7> kFalse = {"false", "no", "n", "f", "0", "0.0", "0.00"};
  const std::string_view text = Trim(cell.text);
  if (IsAmong(text, kTrue)) return true;
  if (IsAmong(text, kFalse)) return false;
  return std::nullopt;
}

std::string Complaint(const Cell& cell, const Parsed& parsed, std::string_view wanted) {
  if (parsed.kind == Parsed::Kind::kUnclear) return fmt::format("{} {}", Quoted(cell), parsed.advice);
  return fmt::format("expected {}, got {}", wanted, Quoted(cell));
}

}  // namespace scorenet
