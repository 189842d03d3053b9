#include "server/table/column.h"

#include <algorithm>

#include "server/table/unicode.h"

namespace scorenet {
namespace {

void AddPayload(const Cell& cell, Column& column) {
  // A null is stored as empty text, so that a text column with nulls needs no `kinds`.
  const bool is_null = cell.kind == Cell::Kind::kNumber && std::isnan(cell.number);
  const Cell::Kind kind = is_null ? Cell::Kind::kText : cell.kind;
  if (kind != Cell::Kind::kText || !column.kinds.empty()) {
    column.kinds.resize(column.ends.size(), Cell::Kind::kText);
    column.kinds.push_back(kind);
  }
  if (!is_null) column.bytes += cell.Payload();
  column.ends.push_back(column.bytes.size());
}

}  // namespace

bool Column::Has(Cell::Kind kind) const { return std::ranges::find(kinds, kind) != kinds.end(); }

void Column::Add(const Cell& cell) {
  if (cell.kind == Cell::Kind::kNumber && ends.empty()) return numbers.push_back(cell.number);
  for (const double number : numbers) AddPayload(Cell::Number(number), *this);
  numbers.clear();
  AddPayload(cell, *this);
}

void Column::Reset(std::string_view new_name, CellFormat new_format) {
  if (name != new_name) {
    name = new_name;
    key = Fold(name);
  }
  format = new_format;
  exact_below = 0x1p53;
  numbers.clear();
  bytes.clear();
  ends.clear();
  kinds.clear();
}

}  // namespace scorenet
