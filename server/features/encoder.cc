#include "server/features/encoder.h"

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

absl::Status Encoder::EncodeRecords(const Table& table, RowRange range, EncodedRows& rows,
                                    Notes& notes) const {
  thread_local std::vector<const Column*> bound;
  RETURN_IF_ERROR(Bind(table, bound));
  const std::span<const Column* const> columns = bound;
  rows.dense.Reshape(range.size(), layout_.dense);
  std::fill_n(rows.dense.data(), rows.dense.size(), 0.0F);
  CellOutput out{.rows = rows};
  for (size_t row = range.begin; row < range.end; ++row) {
    out.dense = rows.dense.data(row - range.begin);
    for (size_t i = 0; i < fields_.size(); ++i) {
      const absl::Status status = fields_[i]->Encode((*columns[i])[row], table.format, out);
      if (!status.ok()) return table.CellError(row, *columns[i], MessageOf(status));
      notes.bins.push_back(out.bin);
      if (!out.warning.empty())
        notes.warnings.push_back(
            {row, stored_.fields(static_cast<int>(i)).name(), std::exchange(out.warning, {})});
    }
    rows.sparse.EndRow();
    rows.wide.EndRow();
  }
  return absl::OkStatus();
}

}  // namespace scorenet
