#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "server/base/matrix.h"
#include "server/base/status.h"

namespace scorenet {

// What the sender knows of how its cells are written.
struct CellFormat {
  enum class Decimal { kPoint, kComma, kUnknown };
  enum class DateOrder { kUnstated, kDayFirst, kMonthFirst };
  Decimal decimal = Decimal::kPoint;
  DateOrder date_order = DateOrder::kUnstated;
};

// A value as it was sent: text, or a number, where NaN is missing.
struct Cell {
  std::string_view text;
  double number = 0;
  bool is_number = false;
};

// One field of some rows, held as either numbers or text.
struct Column {
  std::string name;
  // The name, trimmed and folded. Fields are matched by it.
  std::string key;
  std::vector<double> numbers;
  std::string text;
  std::vector<uint32_t> ends;
  // Rows that lack the field altogether, in order.
  std::vector<uint32_t> absent_rows;

  size_t size() const { return numbers.size() + ends.size(); }
  Cell operator[](size_t row) const {
    if (!numbers.empty()) return {.number = numbers[row], .is_number = true};
    const size_t begin = row == 0 ? 0 : ends[row - 1];
    return {.text = {text.data() + begin, ends[row] - begin}};
  }
  void Add(const Cell& cell);
  // Empties it and keeps the storage.
  void Reset(std::string_view new_name);
};

// A chunk of input rows: the one form that training, evaluation and prediction read.
struct Table {
  enum class Form { kDense, kSparse, kRecords };

  Form form = Form::kDense;
  size_t rows = 0;

  // Of vectors; 0 for sparse ones of no declared width.
  uint32_t width = 0;
  Array<float> dense;
  // In place of `dense`, for a table that is scored while its message lasts.
  std::span<const float> borrowed;
  // In the order of the indices, without zeros.
  SparseRows sparse;
  std::vector<std::string> feature_names;
  bool numbered_from_one = false;

  std::vector<Column> columns;
  CellFormat format;

  // Each is empty or has every row. A set of labels is a JSON list.
  Column labels;
  std::vector<double> weights;

  // For messages: the rows sent before this chunk, each row's position if some were dropped, and its line.
  uint64_t first_row = 0;
  std::vector<uint32_t> positions;
  std::vector<uint64_t> lines;

  // Empties it but for the columns, which are reset one by one, and keeps the storage.
  void Reset(Form new_form);

  bool has_vectors() const { return form != Form::kRecords; }
  std::span<const float> dense_values() const { return borrowed.empty() ? std::span(dense) : borrowed; }
  std::span<const float> dense_row(size_t row) const { return dense_values().subspan(row * width, width); }

  // Of a vector of either form. The view may be into `storage`.
  std::span<const Entry> NonZeros(size_t row, std::vector<Entry>& storage) const;

  // Such as "row 41 (line 43)", counting from 1.
  std::string Where(size_t row) const;
  // INVALID_ARGUMENT that names the row and the field.
  absl::Status CellError(size_t row, const Column& column, std::string_view problem) const;

  // The field, or an error if any row lacks it or has it twice.
  absl::StatusOr<const Column*> Require(std::string_view name) const;

  // A copy with only these rows, which are in order, and without the labels and weights.
  Table Select(std::span<const uint32_t> kept) const;
};

// The candidate that `name` could be a misspelling of, or "".
std::string NearMiss(std::string_view name, std::span<const std::string_view> candidates);

}  // namespace scorenet
