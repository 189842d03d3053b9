#include "server/features/encoder.h"

#include <cstring>

#include "server/features/encoder_check.h"
#include "server/table/unicode.h"

namespace scorenet {
namespace {

std::unique_ptr<FieldEncoder> MakeFieldEncoder(const stored::Field& field, const WordVectors& word_vectors) {
  switch (field.type()) {
    case v1::NUMBER: return MakeNumberEncoder(field);
    case v1::DATE: return MakeDateEncoder(field);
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
  for (const stored::Field& field : stored_.fields()) {
    field_by_key_[Fold(field.name())] = fields_.size();
    fields_.push_back(MakeFieldEncoder(field, word_vectors_));
    for (const stored::Group& group : field.groups()) {
      layout_.groups.push_back({group.begin(), group.size(), group.ordered(), group.direction()});
    }
  }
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

absl::Status Encoder::Bind(const Table& table, std::vector<const Column*>& columns) const {
  const auto require = [&](size_t field) {
    return table.Require(stored_.fields(static_cast<int>(field)).name()).status();
  };
  columns.assign(fields_.size(), nullptr);
  for (const Column& column : table.columns) {
    const auto found = field_by_key_.find(column.key);
    if (found == field_by_key_.end()) continue;
    if (std::exchange(columns[found->second], &column) != nullptr || !column.absent_rows.empty())
      return require(found->second);
  }
  const auto absent = std::find(columns.begin(), columns.end(), nullptr);
  return absent == columns.end() ? absl::OkStatus() : require(absent - columns.begin());
}

absl::Status Encoder::EncodeCell(const Table& table, size_t row, const Column& column, size_t field,
                                 CellOutput& out, Notes& notes) const {
  const absl::Status status = fields_[field]->Encode(column[row], table.format, out);
  if (!status.ok()) return table.CellError(row, column, MessageOf(status));
  if (!out.warning.empty())
    notes.warnings.push_back(
        {row, stored_.fields(static_cast<int>(field)).name(), std::exchange(out.warning, {})});
  return absl::OkStatus();
}

absl::Status Encoder::EncodeRecords(const Table& table, RowRange range, EncodedRows& rows,
                                    Notes& notes) const {
  thread_local std::vector<const Column*> bound;
  RETURN_IF_ERROR(Bind(table, bound));
  const std::span<const Column* const> columns = bound;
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
      fields_[i]->EncodePlain(*columns[i], first, table.format, plain.subspan(i * count, count));
    for (size_t row = first; row < first + count; ++row) {
      out.dense = rows.dense.data(row - range.begin);
      const PlainCell* cells = plain.data() + (row - first);
      for (size_t i = 0; (i = AddPlainCells(cells, count, i, bins, rows.sparse)) < bins.size(); ++i) {
        RETURN_IF_ERROR(EncodeCell(table, row, *columns[i], i, out, notes));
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
