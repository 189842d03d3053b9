#include "input/stray_rows.h"

#include <algorithm>

#include "absl/strings/ascii.h"

namespace scorenet::cli {
namespace {

bool IsTotal(std::string_view cell) {
  if (cell.size() < 3 || cell.size() > 14 || !absl::ascii_isalpha(cell.front())) return false;
  const std::string word = absl::AsciiStrToLower(std::string(cell.substr(0, cell.find(':'))));
  return word == "total" || word == "totals" || word == "grand total" || word == "subtotal" || word == "sum";
}

// The length of a cell that ends in a digit, else 0.
size_t DigitsIn(std::string_view cell) {
  return !cell.empty() && absl::ascii_isdigit(cell.back()) ? cell.size() : 0;
}

}  // namespace

StrayRows::Kind StrayRows::Classify(const CsvRow& row, bool follows_gap) {
  if (longest_numbers_.size() < 2) return Kind::kData;
  if (IsRemark(row, follows_gap)) return Kind::kRemark;
  size_t first = 0;
  while (row[first].empty()) ++first;
  if (!totals_are_data_ && IsTotal(row[first])) {
    const Kind kind = ClassifyTotal(row);
    totals_are_data_ = kind == Kind::kData;
    if (kind != Kind::kData) return kind;
  }
  for (size_t i = 0; i < std::min(row.size(), longest_numbers_.size()) && keeps_doubtful_rows_; ++i) {
    if (!row[i].empty()) longest_numbers_[i] = std::max(longest_numbers_[i].value_or(0), DigitsIn(row[i]));
  }
  return Kind::kData;
}

// A remark is some words in the first cell alone, where the rows have no such words.
bool StrayRows::IsRemark(const CsvRow& row, bool follows_gap) const {
  if (row.UsedWidth() != 1) return false;
  const size_t width = longest_numbers_.size();
  const bool stands_out = !starts_with_phrases_ && row[0].find(' ') != std::string_view::npos;
  if (row.size() == 1) return stands_out || (follows_gap && !keeps_doubtful_rows_);
  // A spreadsheet pads it with empty cells, as it would a row whose other values are missing.
  return stands_out && (width > 3 || (width == 3 && (follows_gap || !keeps_doubtful_rows_)));
}

StrayRows::Kind StrayRows::ClassifyTotal(const CsvRow& row) const {
  const size_t width = longest_numbers_.size();
  const size_t filled = row.CountFilled();
  if (filled >= width) return keeps_doubtful_rows_ ? Kind::kData : Kind::kCompleteTotal;
  if (!keeps_doubtful_rows_ || row.size() < width || (width > 2 && 2 * filled <= width)) return Kind::kTotal;
  // A sum is longer than the numbers that it adds up.
  for (size_t i = 1; i < width; ++i) {
    if (longest_numbers_[i] && DigitsIn(row[i]) > *longest_numbers_[i]) return Kind::kTotal;
  }
  return Kind::kData;
}

}  // namespace scorenet::cli
