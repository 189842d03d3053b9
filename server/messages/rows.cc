#include "server/messages/rows.h"

#include <algorithm>
#include <cmath>

#include "server/base/background.h"
#include "server/base/limits.h"
#include "server/kernels/elementwise.h"
#include "server/messages/rows.h"
#include "server/messages/typed_cells.h"
#include "server/table/members.h"
#include "server/table/unicode.h"
#include "wire/utf8.h"

namespace scorenet {
namespace {

absl::Status NotFinite(const Table& table, size_t row, size_t element, float value) {
  return Invalid("{}: element {} is {}; a vector's elements must be finite", table.Where(row),
                 element + (table.numbered_from_one ? 1 : 0), value);
}

// The first such value's position, or else the size.
size_t FindNotFinite(std::span<const float> values) {
  if (AllFinite(values)) return values.size();
  return std::ranges::find_if(values, [](float value) { return !std::isfinite(value); }) - values.begin();
}

absl::Status ReadDense(const v1::Rows& rows, Table& table) {
  if (!rows.matrix().empty()) {
    if (table.width == 0 || rows.matrix_size() % table.width != 0) {
      return Invalid("a matrix of {} values cannot have a width of {}", rows.matrix_size(), table.width);
    }
    table.borrowed = std::span(rows.matrix().data(), rows.matrix_size());
  }
  for (int row = 0; row < rows.dense_size(); ++row) {
    const auto& values = rows.dense(row).values();
    if (values.empty()) return Invalid("{} has no values", table.Where(row));
    if (table.width == 0) table.width = values.size();
    if (static_cast<size_t>(values.size()) != table.width) {
      return Invalid("{} has width {}, but {} {}", table.Where(row), values.size(),
                     rows.width() != 0 ? "the declared width is" : "earlier rows have width", table.width);
    }
    Append(std::span(values.data(), values.size()), table.dense);
  }
  return CheckDense(table);
}

absl::Status ReadSparseRow(const v1::SparseRow& message, size_t row, Table& table) {
  const bool has_values = !message.values().empty();
  if (has_values && message.values_size() != message.indices_size()) {
    return Invalid("{} has {} indices and {} values", table.Where(row), message.indices_size(),
                   message.values_size());
  }
  const std::span indices(message.indices().data(), message.indices_size());
  const std::span values(message.values().data(), message.values_size());
  if (const size_t at = FindNotFinite(values); at < values.size())
    return NotFinite(table, row, indices[at], values[at]);
  bool ascends = true;
  table.sparse.AppendUpTo(indices.size(), [&](Entry* end) {
    for (size_t i = 0; i < indices.size(); ++i) {
      const float value = has_values ? values[i] : 1;
      ascends = ascends && (i == 0 || indices[i - 1] < indices[i]);
      if (value != 0) *end++ = {indices[i], value};
    }
    return end;
  });
  if (!ascends) {
    const std::span<Entry> entries = table.sparse.open_row();
    std::ranges::sort(entries, {}, &Entry::index);
    const auto twice = std::ranges::adjacent_find(entries, {}, &Entry::index);
    if (twice != entries.end())
      return Invalid("{} has index {} (from 0) twice", table.Where(row), twice->index);
  }
  const uint32_t highest = indices.empty() ? 0 : ascends ? indices.back() : std::ranges::max(indices);
  if (table.width != 0 && highest >= table.width)
    return Invalid("{}: index {} (from 0) is beyond the width of {}", table.Where(row), highest, table.width);
  table.sparse.EndRow();
  return absl::OkStatus();
}

size_t CountCells(const v1::Column& column) {
  return column.numbers_size() + column.lengths_size() + column.cells_size();
}

absl::StatusOr<CellFormat> ReadFormat(const v1::CellFormat& format) {
  if (!v1::CellFormat::Decimal_IsValid(format.decimal()) ||
      !v1::CellFormat::DateOrder_IsValid(format.date_order()))
    return Invalid("the cell format is not one that this server knows");
  return CellFormat{static_cast<CellFormat::Decimal>(format.decimal()),
                    static_cast<CellFormat::DateOrder>(format.date_order())};
}

absl::Status MarkAbsent(const v1::Column& message, Column& column) {
  std::vector<bool> is_absent(column.size());
  for (const uint32_t row : message.absent_rows()) {
    if (row >= is_absent.size())
      return Invalid("column {} has an absent row beyond its end", Quoted(message.name()));
    is_absent[row] = true;
  }
  const Column sent = column;
  column.Reset(sent.name, sent.format);
  for (size_t row = 0; row < sent.size(); ++row)
    column.Add(is_absent[row] ? Cell{.kind = Cell::Kind::kAbsent} : sent[row]);
  return absl::OkStatus();
}

absl::Status ReadColumn(const v1::Column& message, CellFormat format, const Table& table, Column& column) {
  if (message.has_format()) {
    ASSIGN_OR_RETURN(format, ReadFormat(message.format()));
  }
  Yield();
  column.Reset(message.name(), format);
  const size_t longest = std::max({message.numbers_size(), message.lengths_size(), message.cells_size()});
  if (CountCells(message) != table.rows || longest != table.rows) {
    return Invalid("column {} must have either {} numbers or as many lengths or cells, like the first column",
                   Quoted(message.name()), table.rows);
  }
  column.numbers.assign(message.numbers().begin(), message.numbers().end());
  if (message.from_float32()) column.exact_below = 0x1p24;
  column.bytes = message.text();
  column.ends.resize(message.lengths_size());
  uint64_t end = 0;
  std::ranges::transform(message.lengths(), column.ends.begin(),
                         [&end](uint32_t length) { return end += length; });
  if (end != column.bytes.size())
    return Invalid("the lengths of column {} add up to {}, but its text has {} bytes", Quoted(message.name()),
                   end, column.bytes.size());
  std::string storage;
  for (const v1::Cell& typed : message.cells()) {
    const absl::StatusOr<Cell> cell = ToCell(typed, storage);
    if (!cell.ok()) return table.CellError(column.size(), column.name, cell.status());
    column.Add(*cell);
  }
  return message.absent_rows().empty() ? absl::OkStatus() : MarkAbsent(message, column);
}

absl::Status ReadForm(const v1::Rows& rows, Table& table) {
  if (!rows.dense().empty() || !rows.matrix().empty()) return ReadDense(rows, table);
  table.form = rows.sparse().empty() ? Table::Form::kRecords : Table::Form::kSparse;
  for (int row = 0; row < rows.sparse_size(); ++row)
    RETURN_IF_ERROR(ReadSparseRow(rows.sparse(row), row, table));
  ASSIGN_OR_RETURN(const CellFormat format, ReadFormat(rows.format()));
  if (!rows.records().empty()) RETURN_IF_ERROR(ReadRecords(rows.records(), format, table));
  for (int i = 0; i < rows.columns_size(); ++i)
    RETURN_IF_ERROR(ReadColumn(rows.columns(i), format, table, table.columns[i]));
  return CheckColumns(table);
}

absl::Status CheckCells(const Table& table, const Column& column) {
  const bool is_ascii = IsAscii(column.bytes);
  if (is_ascii && column.bytes.size() <= limits::kCellBytes) return absl::OkStatus();
  for (size_t row = 0; row < table.rows; ++row) {
    const std::string_view text = column[row].text;
    if (text.size() > limits::kCellBytes) {
      return table.CellError(row, column.name,
                             Exhausted("a cell may have {} bytes, not {}", limits::kCellBytes, text.size()));
    }
    if (!is_ascii && !IsUtf8(text)) return table.CellError(row, column.name, NotUtf8());
  }
  return absl::OkStatus();
}

absl::Status CheckOnePerRow(size_t count, std::string_view what, const Table& table) {
  return count == 0 || count == table.rows ? absl::OkStatus()
                                           : Invalid("there are {} rows and {} {}", table.rows, count, what);
}

}  // namespace

size_t CountRows(const v1::Rows& rows) {
  if (!rows.columns().empty()) return CountCells(rows.columns(0));
  return rows.dense_size() + rows.sparse_size() + rows.records_size() +
         rows.matrix_size() / std::max(1U, rows.width());
}

absl::Status CheckDense(const Table& table) {
  const std::span<const float> values = table.dense_values();
  const size_t at = FindNotFinite(values);
  if (at == values.size()) return absl::OkStatus();
  return NotFinite(table, at / table.width, at % table.width, values[at]);
}

absl::Status CheckColumns(const Table& table) {
  for (const Column& column : table.columns) {
    if (column.name.size() > limits::kFieldNameBytes)
      return Invalid("the field name {} is longer than {} bytes", Quoted(column.name),
                     limits::kFieldNameBytes);
    RETURN_IF_ERROR(CheckCells(table, column));
  }
  return absl::OkStatus();
}

absl::Status BorrowRows(const v1::Rows& rows, uint64_t first_row, Table& table) {
  const std::array sizes = {rows.dense_size(), rows.matrix_size(), rows.sparse_size(), rows.records_size(),
                            rows.columns_size()};
  if (std::ranges::count(sizes, 0) < 4)
    return Invalid("give the rows in one form only: dense, matrix, sparse, records or columns");
  if (static_cast<size_t>(rows.columns_size()) > limits::kFields)
    return Exhausted("rows may have {} fields, not {}", limits::kFields, rows.columns_size());
  table.Reset(Table::Form::kDense);
  table.rows = CountRows(rows);
  table.first_row = first_row;
  table.width = rows.width();
  table.numbered_from_one = rows.numbered_from_one();
  if (rows.records().empty()) table.columns.resize(rows.columns_size());
  table.feature_names.assign(rows.feature_names().begin(), rows.feature_names().end());
  RETURN_IF_ERROR(CheckOnePerRow(rows.lines_size(), "lines", table));
  table.lines.assign(rows.lines().begin(), rows.lines().end());
  RETURN_IF_ERROR(CheckOnePerRow(rows.ids_size(), "ids", table));
  table.ids.assign(rows.ids().begin(), rows.ids().end());
  RETURN_IF_ERROR(ReadForm(rows, table));
  if (table.feature_names.empty() || table.rows == 0) return absl::OkStatus();
  if (table.width == 0) table.width = table.feature_names.size();
  if (table.feature_names.size() == table.width) return absl::OkStatus();
  return Invalid("there are {} feature names for a width of {}", table.feature_names.size(), table.width);
}

absl::Status ReadRows(const v1::Rows& rows, uint64_t first_row, Table& table) {
  RETURN_IF_ERROR(BorrowRows(rows, first_row, table));
  Append(std::exchange(table.borrowed, {}), table.dense);
  return absl::OkStatus();
}

absl::Status ReadLabelledRows(const v1::Rows& rows, uint64_t first_row, Table& table) {
  RETURN_IF_ERROR(ReadRows(rows, first_row, table));
  if (!rows.labels().empty() && !rows.label_sets().empty())
    return Invalid("give labels or label_sets, not both");
  RETURN_IF_ERROR(CheckOnePerRow(rows.labels_size() + rows.label_sets_size(), "labels", table));
  RETURN_IF_ERROR(CheckOnePerRow(rows.weights_size(), "weights", table));
  table.weights.assign(rows.weights().begin(), rows.weights().end());
  table.labels.Reset("label");
  for (const std::string& label : rows.labels()) table.labels.Add({.text = label});
  for (const v1::LabelSet& set : rows.label_sets()) {
    if (static_cast<size_t>(set.labels_size()) > limits::kClasses)
      return Invalid("{} has more than {} labels", table.Where(table.labels.size()), limits::kClasses);
    MembersBuilder list;
    for (const std::string& label : set.labels()) list.Add("", {.text = label});
    std::string storage;
    table.labels.Add(list.Finish(Cell::Kind::kList, storage));
  }
  return absl::OkStatus();
}

}  // namespace scorenet
