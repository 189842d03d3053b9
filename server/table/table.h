#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "server/base/matrix.h"
#include "server/base/status.h"
#include "server/table/column.h"

namespace scorenet {

// A chunk of input rows: the one form that training, evaluation and prediction read.
struct Table {
  enum class Form { kDense, kSparse, kRecords };

  Form form = Form::kDense;
  size_t rows = 0;

  // The length of each vector; 0 for sparse ones with no declared width.
  uint32_t width = 0;
  Array<float> dense;
  // Used instead of `dense` to score a request's floats without a copy. The request must outlive the table.
  std::span<const float> borrowed;
  // Each row is sorted by index and has no zeros.
  SparseRows sparse;
  std::vector<std::string> feature_names;
  bool numbered_from_one = false;

  std::vector<Column> columns;

  // Each is empty or has every row. A set of labels is a list.
  std::vector<std::string> ids;
  Column labels;
  std::vector<double> weights;

  // For error messages: rows before this chunk, original positions if any were dropped, and line numbers.
  uint64_t first_row = 0;
  std::vector<uint32_t> positions;
  std::vector<uint64_t> lines;

  // Empties it and keeps the storage. The caller resets `columns`, `labels` and `weights`.
  void Reset(Form new_form);

  bool has_vectors() const { return form != Form::kRecords; }
  std::span<const float> dense_values() const { return borrowed.empty() ? std::span(dense) : borrowed; }
  std::span<const float> dense_row(size_t row) const { return dense_values().subspan(row * width, width); }

  // The non-zeros of a dense or sparse row. The view may be into `storage`.
  std::span<const Entry> NonZeros(size_t row, std::vector<Entry>& storage) const;

  // Such as "row 41 (line 43)", counting from 1.
  std::string Where(size_t row) const;
  // `problem`, with the row and the field put before its message.
  absl::Status CellError(size_t row, std::string_view field, const absl::Status& problem) const;

  // A copy with only these rows, which are in order, and without the ids, labels and weights.
  Table Select(std::span<const uint32_t> kept) const;
};

}  // namespace scorenet
