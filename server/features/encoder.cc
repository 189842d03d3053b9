#include "server/features/encoder.h"

#include <cstring>

#include "server/features/encoder_check.h"
#include "server/features/field_inputs.h"

namespace scorenet {
namespace {

std::unique_ptr<FieldEncoder> MakeFieldEncoder(const stored::Field& field, const WordVectors& word_vectors) {
  switch (field.type()) {
    case v1::NUMBER: return MakeNumberEncoder(field);
    case v1::DATE: return MakeDateEncoder(field);
    case v1::TIME: return MakeTimeEncoder(field);
    case v1::TEXT: return MakeTextEncoder(field, word_vectors);
    case v1::BAG: return MakeBagEncoder(field);
    default: return MakeCategoryEncoder(field);
  }
}

// Adds a row's cells, which lie `stride` apart, from `field` up to the first that is not plain, and returns
// that one's position.
size_t AddPlainCells(const PlainCell* cells, size_t stride, size_t field, std::span<uint8_t> bins,
                     SparseRows& inputs) {
  inputs.AppendUpTo(2 * (bins.size() - field), [&](Entry* end) {
    for (; field < bins.size() && cells[field * stride].count != 0; ++field) {
      const PlainCell& cell = cells[field * stride];
      std::memcpy(end, cell.entries.data(), sizeof(cell.entries));
      end += cell.count;
      bins[field] = cell.bin;
    }
    return end;
  });
  return field;
}

}  // namespace

absl::StatusOr<std::shared_ptr<const Encoder>> Encoder::Create(stored::Encoder stored) {
  if (!IsConsistent(stored)) return absl::DataLossError("its encoder is inconsistent");
  return std::shared_ptr<const Encoder>(new Encoder(std::move(stored)));
}

Encoder::Encoder(stored::Encoder stored)
    : stored_(std::move(stored)),
      layout_{stored_.dense(), stored_.sparse(), stored_.wide()},
      word_vectors_(stored_.word_vectors()) {
  if (stored_.has_vectors()) vectors_.emplace(stored_.vectors());
  layout_.has_unit_rows = !vectors_ || stored_.vectors().squash();
  std::vector<std::string> names;
  for (const stored::Field& field : stored_.fields()) {
    names.push_back(field.name());
    fields_.push_back(MakeFieldEncoder(field, word_vectors_));
    ForEachGroup(field, [&](const stored::Group& group) {
      layout_.groups.push_back({group.begin(), group.size(), group.ordered(), group.direction()});
    });
  }
  binder_ = FieldBinder(std::move(names));
}

std::string Encoder::NameOf(uint32_t source) const {
  return vectors_ ? vectors_->NameOf(source) : stored_.fields(static_cast<int>(source)).name();
}

absl::Status Encoder::Encode(const Table& table, RowRange range, EncodedRows& rows, Notes& notes) const {
  if (table.has_vectors() != vectors_.has_value()) {
    return Invalid("the model takes {}",
                   vectors_ ? "dense or sparse vectors, not records" : "records, not vectors");
  }
  rows.sparse.Clear();
  rows.wide.Clear();
  if (!vectors_) return EncodeRecords(table, range, rows, notes);
  RETURN_IF_ERROR(vectors_->Check(table, range));
  vectors_->Encode(table, range, rows, notes);
  return absl::OkStatus();
}

absl::Status Encoder::EncodeCell(const Table& table, size_t row, FieldCells column, size_t field,
                                 CellOutput& out, Notes& notes) const {
  const stored::Field& stored = stored_.fields(static_cast<int>(field));
  const Cell cell = column[row];
  if (cell.is_absent() && !stored.reading().optional()) return AbsentField(table, row, stored.name());
  const absl::Status status = fields_[field]->Encode(cell, out);
  if (!status.ok()) return table.CellError(row, stored.name(), status);
  if (!out.warning.empty()) notes.warnings.push_back({row, stored.name(), std::exchange(out.warning, {})});
  return absl::OkStatus();
}

absl::Status Encoder::EncodeRecords(const Table& table, RowRange range, EncodedRows& rows,
                                    Notes& notes) const {
  thread_local std::vector<FieldCells> bound;
  RETURN_IF_ERROR(binder_.Bind(table, bound));
  const std::span<const FieldCells> columns = bound;
  rows.dense.Reshape(range.size(), layout_.dense);
  std::fill_n(rows.dense.data(), rows.dense.size(), 0.0F);
  // Few enough rows at a time that their cells stay in cache, however many fields there are.
  const size_t step = std::clamp<size_t>(2048 / std::max<size_t>(fields_.size(), 1), 8, kPlainRows);
  thread_local std::vector<PlainCell> storage;
  storage.resize(std::max(storage.size(), step * fields_.size()));
  const std::span<PlainCell> plain = storage;
  notes.bins.resize(notes.bins.size() + range.size() * fields_.size());
  std::span bins = std::span(notes.bins).last(range.size() * fields_.size()).first(fields_.size());
  CellOutput out{.rows = rows};
  for (size_t first = range.begin; first < range.end; first += step) {
    const size_t count = std::min(step, range.end - first);
    for (size_t i = 0; i < columns.size(); ++i)
      fields_[i]->EncodePlain(columns[i], first, plain.subspan(i * count, count));
    for (size_t row = first; row < first + count; ++row) {
      out.dense = rows.dense.data(row - range.begin);
      const PlainCell* cells = plain.data() + (row - first);
      for (size_t i = 0; (i = AddPlainCells(cells, count, i, bins, rows.sparse)) < bins.size(); ++i) {
        RETURN_IF_ERROR(EncodeCell(table, row, columns[i], i, out, notes));
        bins[i] = out.bin;
      }
      bins = {bins.data() + bins.size(), bins.size()};
      rows.sparse.EndRow();
      rows.wide.EndRow();
    }
  }
  return absl::OkStatus();
}

}  // namespace scorenet
