#pragma once

#include <algorithm>
#include <cmath>
#include <string_view>
#include <utility>

#include "scorenet/v1/rows.pb.h"

// Adds values to a Column message. It stays packed while it holds only numbers or only text, and missing
// values, which is several times faster than typed cells.
namespace scorenet::columns {

inline size_t Size(const v1::Column& column) {
  return column.numbers_size() + column.lengths_size() + column.cells_size();
}

// First turns any packed numbers or text into typed cells.
inline v1::Cell& AddCell(v1::Column& column) {
  if (column.cells().empty()) {
    for (const double number : column.numbers()) column.add_cells()->set_number(number);
    size_t start = 0;
    for (const uint32_t length : column.lengths())
      column.add_cells()->set_text(column.text().substr(std::exchange(start, start + length), length));
    column.clear_numbers();
    column.clear_text();
    column.clear_lengths();
  }
  return *column.add_cells();
}

// NaN is a missing value.
inline void AddNumber(double number, v1::Column& column) {
  if (column.cells().empty() && column.lengths().empty()) return column.add_numbers(number);
  if (column.cells().empty() && std::isnan(number)) return column.add_lengths(0);
  AddCell(column).set_number(number);
}

inline void AddText(std::string_view text, v1::Column& column) {
  const auto is_missing = [](double number) { return std::isnan(number); };
  if (!column.cells().empty() || !std::ranges::all_of(column.numbers(), is_missing))
    return AddCell(column).set_text(text.data(), text.size());
  for (int i = 0; i < column.numbers_size(); ++i) column.add_lengths(0);
  column.clear_numbers();
  column.mutable_text()->append(text);
  column.add_lengths(text.size());
}

// Notes that the rows between its last value and `rows` lack the field.
inline void MarkAbsentUntil(size_t rows, v1::Column& column) {
  while (Size(column) < rows) {
    column.add_absent_rows(Size(column));
    AddNumber(NAN, column);
  }
}

}  // namespace scorenet::columns
