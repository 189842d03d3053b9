#include "server/encoding/encoder.h"

#include <cstring>

#include "server/encoding/field_inputs.h"
#include "server/encoding/reading.h"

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

// Appends one row's fast-path cells, which lie `stride` apart, starting at `field`. Returns the first field
// that took the general path, or the number of fields.
size_t AddFastCells(const EncodedCell* cells, size_t stride, size_t field, std::span<uint8_t> bins,
                    SparseRows& inputs) {
  inputs.AppendUpTo(2 * (bins.size() - field), [&](Entry* end) {
    for (; field < bins.size() && cells[field * stride].count != 0; ++field) {
      const EncodedCell& cell = cells[field * stride];
      std::memcpy(end, cell.entries.data(), sizeof(cell.entries));
      end += cell.count;
      bins[field] = cell.bin;
    }
    return end;
  });
  return field;
}

}  // namespace

absl::StatusOr<std::shared_ptr<const Encoder>> Encoder::Create(stored::Encoder stored,
                                                               std::shared_ptr<const Subwords> subwords) {
  if (!IsConsistent(stored)) return absl::DataLossError("its encoder is inconsistent");
  const size_t texts = std::ranges::count(stored.fields(), v1::TEXT, &stored::Field::type);
  if (subwords != nullptr && texts == 0)
    return Invalid(
        "an encoder reads text, and these rows have no text field; declare one with `settings.types`, or do "
        "without `settings.encoder` (`reset` encoder, if it is inherited)");
  if (subwords != nullptr && texts > subwords->max_fields())
    return Invalid("the encoder reads at most {} text fields, not {}", subwords->max_fields(), texts);
  return std::shared_ptr<const Encoder>(new Encoder(std::move(stored), std::move(subwords)));
}

Encoder::Encoder(stored::Encoder stored, std::shared_ptr<const Subwords> subwords)
    : stored_(std::move(stored)),
      layout_{stored_.dense(), stored_.sparse(), stored_.wide()},
      word_vectors_(stored_.word_vectors()),
      subwords_(std::move(subwords)) {
  if (stored_.has_vectors()) vectors_.emplace(stored_.vectors());
  layout_.wide_is_normalized = !vectors_ || stored_.vectors().squash();
  std::vector<std::string> names;
  for (const stored::Field& field : stored_.fields()) {
    if (field.type() == v1::TEXT) text_fields_.push_back(names.size());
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

absl::Status Encoder::Bind(const Table& table, std::vector<FieldCells>& columns) const {
  if (table.has_vectors() != vectors_.has_value()) {
    return Invalid("the model takes {}",
                   vectors_ ? "dense or sparse vectors, not records" : "records, not vectors");
  }
  return vectors_ ? absl::OkStatus() : binder_.Bind(table, columns);
}

absl::Status Encoder::Encode(const Table& table, std::span<const FieldCells> columns, RowRange range,
                             EncodedRows& rows, EncodingNotes& notes) const {
  rows.sparse.Clear();
  rows.wide.Clear();
  rows.tokens.Clear();
  for (size_t row = range.begin; subwords_ != nullptr && row < range.end; ++row)
    AddTokens(columns, row, rows.tokens);
  if (!vectors_) return EncodeRecords(table, columns, range, rows, notes);
  RETURN_IF_ERROR(vectors_->Check(table, range));
  vectors_->Encode(table, range, rows, notes);
  return absl::OkStatus();
}

void Encoder::AddTokens(std::span<const FieldCells> columns, size_t row, SparseRows& tokens) const {
  std::vector<FieldSubwords> texts;
  std::string storage;
  for (const uint32_t field : text_fields_) {
    texts.push_back({field});
    if (columns.empty()) continue;
    const Cell cell = columns[field][row];
    if (!IsMissingOrNull(cell, stored_.fields(static_cast<int>(field)).reading()))
      subwords_->Split(Spelling(cell, storage), texts.back().ids);
  }
  subwords_->AddRow(texts, tokens);
}

// Encodes column by column, which keeps branches predictable, and then joins each row's cells.
absl::Status Encoder::EncodeRecords(const Table& table, std::span<const FieldCells> columns, RowRange range,
                                    EncodedRows& rows, EncodingNotes& notes) const {
  thread_local struct {
    // [fields, rows]
    std::vector<EncodedCell> cells;
    EncodedRows general;
    // For each field, its next row in `general`.
    std::vector<size_t> next_general;
  } per_thread;
  auto& [cells, general, next_general] = per_thread;
  const size_t fields = fields_.size();
  // Few enough rows at a time that their cells stay in cache, however many fields there are.
  const size_t step = std::clamp<size_t>(2048 / std::max<size_t>(fields, 1), 8, kMaxBatchRows);
  cells.resize(std::max(cells.size(), step * fields));
  next_general.resize(fields);
  rows.dense.SetZero(range.size(), layout_.dense);
  notes.bins.resize(notes.bins.size() + range.size() * fields);
  uint8_t* bins = notes.bins.data() + notes.bins.size() - range.size() * fields;
  const auto old_warnings = static_cast<ptrdiff_t>(notes.warnings.size());

  FieldBatch batch{.table = table,
                   .general = general,
                   .dense_stride = rows.dense.stride(),
                   .bins_stride = fields,
                   .warnings = notes.warnings};
  for (batch.first_row = range.begin; batch.first_row < range.end; batch.first_row += step) {
    const size_t count = std::min(step, range.end - batch.first_row);
    general.sparse.Clear();
    general.wide.Clear();
    batch.dense = rows.dense.data(batch.first_row - range.begin);
    for (size_t i = 0; i < fields; ++i) {
      next_general[i] = general.rows();
      batch.column = columns[i];
      batch.cells = std::span(cells).subspan(i * count, count);
      batch.bins = bins + i;
      fields_[i]->Encode(batch);
    }
    RETURN_IF_ERROR(batch.error);
    for (size_t row = 0; row < count; ++row, bins += fields) {
      for (size_t i = 0;
           (i = AddFastCells(cells.data() + row, count, i, {bins, fields}, rows.sparse)) < fields; ++i) {
        rows.sparse.Append(general.sparse[next_general[i]]);
        rows.wide.Append(general.wide[next_general[i]++]);
      }
      rows.sparse.EndRow();
      rows.wide.EndRow();
    }
  }
  if (notes.warnings.size() > 1)
    std::ranges::stable_sort(notes.warnings.begin() + old_warnings, notes.warnings.end(), {}, &Warning::row);
  return absl::OkStatus();
}

}  // namespace scorenet
