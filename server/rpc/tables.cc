#include "server/rpc/tables.h"

#include <algorithm>
#include <cmath>

#include "server/base/limits.h"
#include "server/kernels/elementwise.h"
#include "server/rpc/records.h"
#include "server/table/bag.h"
#include "server/table/unicode.h"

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
  if (table.width != 0 && !indices.empty()) {
    const uint32_t highest = ascends ? indices.back() : std::ranges::max(indices);
    if (highest >= table.width)
      return Invalid("{}: index {} (from 0) is beyond the width of {}", table.Where(row), highest,
                     table.width);
  }
  if (!ascends) {
    const std::span<Entry> entries = table.sparse.open_row();
    std::ranges::sort(entries, {}, &Entry::index);
    const auto twice = std::ranges::adjacent_find(entries, {}, &Entry::index);
    if (twice != entries.end())
      return Invalid("{} has index {} (from 0) twice", table.Where(row), twice->index);
  }
  table.sparse.EndRow();
  return absl::OkStatus();
}

absl::Status ReadColumn(const v1::Column& message, size_t rows, Column& column) {
  column.Reset(message.name());
  const size_t cells = message.numbers_size() + message.lengths_size();
  if (cells != rows || (!message.numbers().empty() && !message.lengths().empty())) {
    return Invalid("column {} must have either {} numbers or as many lengths, like the first column",
                   Quoted(message.name()), rows);
  }
  column.numbers.assign(message.numbers().begin(), message.numbers().end());
  column.text = message.text();
  column.ends.resize(message.lengths_size());
  uint64_t end = 0;
  std::ranges::transform(message.lengths(), column.ends.begin(),
                         [&end](uint32_t length) { return end += length; });
  if (end != column.text.size())
    return Invalid("the lengths of column {} add up to {}, but its text has {} bytes", Quoted(message.name()),
                   end, column.text.size());
  column.absent_rows.assign(message.absent_rows().begin(), message.absent_rows().end());
  std::ranges::sort(column.absent_rows);
  if (!column.absent_rows.empty() && column.absent_rows.back() >= rows)
    return Invalid("column {} has an absent row beyond its end", Quoted(message.name()));
  return absl::OkStatus();
}

absl::Status ReadForm(const v1::Rows& rows, Table& table) {
  if (!rows.dense().empty() || !rows.matrix().empty()) return ReadDense(rows, table);
  table.form = rows.sparse().empty() ? Table::Form::kRecords : Table::Form::kSparse;
  for (int row = 0; row < rows.sparse_size(); ++row)
    RETURN_IF_ERROR(ReadSparseRow(rows.sparse(row), row, table));
  if (!rows.records().empty()) RETURN_IF_ERROR(ReadRecords(rows.records(), table));
  for (int i = 0; i < rows.columns_size(); ++i)
    RETURN_IF_ERROR(ReadColumn(rows.columns(i), table.rows, table.columns[i]));
  return CheckColumns(table);
}

absl::Status CheckCells(const Table& table, const Column& column) {
  const bool is_ascii = IsAscii(column.text);
  if (is_ascii && column.text.size() <= limits::kCellBytes) return absl::OkStatus();
  for (size_t row = 0; row < table.rows; ++row) {
    const std::string_view text = column[row].text;
    if (text.size() > limits::kCellBytes) {
      return Exhausted("{}, field {}: a cell may have {} bytes, not {}", table.Where(row),
                       Quoted(column.name), limits::kCellBytes, text.size());
    }
    if (!is_ascii && !IsUtf8(text))
      return table.CellError(row, column,
                             "the text is not UTF-8; for a file, name its encoding with --encoding");
  }
  return absl::OkStatus();
}

absl::Status CheckOnePerRow(size_t count, std::string_view what, const Table& table) {
  return count == 0 || count == table.rows ? absl::OkStatus()
                                           : Invalid("there are {} rows and {} {}", table.rows, count, what);
}

}  // namespace

size_t CountRows(const v1::Rows& rows) {
  if (!rows.columns().empty()) return rows.columns(0).numbers_size() + rows.columns(0).lengths_size();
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
  if (!v1::CellFormat::Decimal_IsValid(rows.format().decimal()) ||
      !v1::CellFormat::DateOrder_IsValid(rows.format().date_order())) {
    return Invalid("the cell format is not one that this server knows");
  }
  table.Reset(Table::Form::kDense);
  table.rows = CountRows(rows);
  table.first_row = first_row;
  table.width = rows.width();
  table.numbered_from_one = rows.numbered_from_one();
  if (rows.records().empty()) table.columns.resize(rows.columns_size());
  table.feature_names.assign(rows.feature_names().begin(), rows.feature_names().end());
  // The two pairs of enums are in the same order.
  table.format = {static_cast<CellFormat::Decimal>(rows.format().decimal()),
                  static_cast<CellFormat::DateOrder>(rows.format().date_order())};
  RETURN_IF_ERROR(CheckOnePerRow(rows.lines_size(), "lines", table));
  table.lines.assign(rows.lines().begin(), rows.lines().end());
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
    std::string list;
    for (const std::string& label : set.labels()) list += (list.empty() ? "" : ",") + JsonString(label);
    table.labels.Add({.text = "[" + list + "]"});
  }
  return absl::OkStatus();
}

}  // namespace scorenet
