#pragma once

#include <array>
#include <memory>
#include <span>
#include <string>

#include "scorenet/stored/model.pb.h"
#include "server/base/status.h"
#include "server/encoding/bins.h"
#include "server/encoding/inputs.h"
#include "server/table/binding.h"
#include "server/text/word_attribution.h"

namespace scorenet {

// The most rows that a field encoder is given at once.
constexpr size_t kMaxBatchRows = 96;

// The fast path's result: one or two sparse inputs, and no warning.
struct EncodedCell {
  std::array<Entry, 2> entries{};
  // 0 for a cell that took the general path.
  uint8_t count = 0;
  uint8_t bin = 0;
};

// The general path's result for one cell: any inputs, and perhaps a warning.
struct CellOutput {
  // The cell's sparse and wide inputs go in the open row.
  EncodedRows& rows;
  // The dense inputs of its row.
  float* dense = nullptr;
  uint8_t bin = 0;
  std::string warning;

  void Add(const EncodedCell& cell) {
    bin = cell.bin;
    rows.sparse.Append(std::span(cell.entries).first(cell.count));
  }

  template <typename... Args>
  void Warn(fmt::format_string<Args...> format, Args&&... args) {
    warning = fmt::format(format, std::forward<Args>(args)...);
  }
};

// One field's cells in some consecutive rows of a table, and where their inputs go.
struct FieldBatch {
  const Table& table;
  FieldCells column;
  size_t first_row = 0;
  // One for each row.
  std::span<EncodedCell> cells;
  // Gets a row for each cell that takes the general path.
  EncodedRows& general;
  // The first row's dense inputs and this field's bin in it, and how far apart the rows are.
  float* dense = nullptr;
  size_t dense_stride = 0;
  uint8_t* bins = nullptr;
  size_t bins_stride = 0;
  std::vector<Warning>& warnings;
  // The error in the earliest row, over all the fields so far.
  absl::Status error;
  size_t error_row = SIZE_MAX;

  Cell operator[](size_t i) const { return column[first_row + i]; }
};

// Turns the cells of one field into inputs, a batch at a time. Immutable; the stored field must outlive it. A
// cell that adds no input is scored as the field's average.
class FieldEncoder {
 public:
  explicit FieldEncoder(const stored::Field& field) : field_(field) {}
  virtual ~FieldEncoder() = default;

  virtual void Encode(FieldBatch& batch) const = 0;

  // Attributes the effects of a text's inputs to its distinct words. Empty for any other type of field.
  virtual std::span<const WordEffect> AttributeToWords(const Cell& /*cell*/, const float* /*entry_effects*/,
                                                       const float* /*dense_slopes*/,
                                                       const SubwordEffects& /*subwords*/) const {
    return {};
  }

 protected:
  const stored::Field& field() const { return field_; }

  // Encodes cell `i` by the general path, `encode(CellOutput&)`, adding the row and field to any error.
  template <typename Function>
  void EncodeGeneral(FieldBatch& batch, size_t i, const Cell& cell, const Function& encode) const {
    const size_t row = batch.first_row + i;
    CellOutput out{batch.general, batch.dense + i * batch.dense_stride};
    const bool is_refused = cell.is_absent() && !field_.reading().optional();
    const absl::Status status = is_refused ? absl::OkStatus() : encode(out);
    if ((is_refused || !status.ok()) && row < batch.error_row) {
      batch.error_row = row;
      batch.error = is_refused ? AbsentField(batch.table, row, field_.name())
                               : batch.table.CellError(row, field_.name(), status);
    }
    if (!out.warning.empty()) batch.warnings.push_back({row, field_.name(), std::move(out.warning)});
    batch.cells[i].count = 0;
    batch.bins[i * batch.bins_stride] = out.bin;
    batch.general.sparse.EndRow();
    batch.general.wide.EndRow();
  }

  absl::Status EncodeMissing(CellOutput& out) const {
    out.bin = Bin::kMissing;
    if (field_.has_missing_input()) {
      out.rows.sparse.Add(field_.missing_input(), 1);
    } else {
      out.Warn("missing, but never missing in training; scored as an average value");
    }
    return absl::OkStatus();
  }

 private:
  const stored::Field& field_;
};

// A field encoder that has no fast path.
class CellByCellEncoder : public FieldEncoder {
 public:
  using FieldEncoder::FieldEncoder;

  void Encode(FieldBatch& batch) const final {
    for (size_t i = 0; i < batch.cells.size(); ++i) {
      const Cell cell = batch[i];
      EncodeGeneral(batch, i, cell, [&](CellOutput& out) { return EncodeCell(cell, out); });
    }
  }

 private:
  virtual absl::Status EncodeCell(const Cell& cell, CellOutput& out) const = 0;
};

std::unique_ptr<FieldEncoder> MakeNumberEncoder(const stored::Field& field);
std::unique_ptr<FieldEncoder> MakeDateEncoder(const stored::Field& field);
std::unique_ptr<FieldEncoder> MakeTimeEncoder(const stored::Field& field);
// For booleans too.
std::unique_ptr<FieldEncoder> MakeCategoryEncoder(const stored::Field& field);
std::unique_ptr<FieldEncoder> MakeTextEncoder(const stored::Field& field, const WordVectors& word_vectors);
std::unique_ptr<FieldEncoder> MakeBagEncoder(const stored::Field& field);

}  // namespace scorenet
