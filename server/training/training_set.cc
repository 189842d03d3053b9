#include "server/training/training_set.h"

#include <algorithm>
#include <bit>

#include "absl/container/flat_hash_map.h"
#include "server/base/hash.h"

namespace scorenet {
namespace {

template <typename T>
uint64_t HashOf(std::span<const T> values, uint64_t seed) {
  return Hash({reinterpret_cast<const char*>(values.data()), values.size_bytes()}, seed);
}

uint64_t AddRows(const Table& table, uint64_t hash) {
  for (size_t row = 0; row < table.rows; ++row) {
    uint64_t of_row = table.form == Table::Form::kDense    ? HashOf(table.dense_row(row), 0)
                      : table.form == Table::Form::kSparse ? HashOf(table.sparse[row], 0)
                                                           : 0;
    for (const Column& column : table.columns) {
      const Cell cell = column[row];
      of_row = Combine(of_row, cell.is_number ? std::bit_cast<uint64_t>(cell.number) : Hash(cell.text));
    }
    hash = Combine(hash, of_row);
  }
  return hash;
}

}  // namespace

TrainingSet::TrainingSet(LabelReader labels, Declarations declarations, const Monitor& monitor)
    : labels_(std::move(labels)), declarations_(std::move(declarations)), spool_(monitor) {}

absl::Status TrainingSet::Add(Table table) {
  if (table.rows == 0) return absl::OkStatus();
  if (spool_.rows() > 0 && table.has_vectors() != has_vectors_)
    return Invalid("{}: records and vectors cannot be mixed", table.Where(0));
  has_vectors_ = table.has_vectors();
  ASSIGN_OR_RETURN(const std::vector<uint32_t> kept, labels_.Read(table));
  if (kept.empty()) return absl::OkStatus();
  if (kept.size() < table.rows) table = table.Select(kept);
  RETURN_IF_ERROR(has_vectors_ ? CheckVectors(table) : KeepInputFields(table));
  fingerprint_ = AddRows(table, fingerprint_);
  table.labels = {};
  table.weights.clear();
  return spool_.Add(table);
}

absl::Status TrainingSet::CheckVectors(const Table& table) {
  if (width_ != 0 && table.width != 0 && table.width != width_) {
    return Invalid("{} has width {}, but earlier rows have width {}", table.Where(0), table.width, width_);
  }
  width_ = std::max(width_, table.width);
  for (size_t row = 0; row < table.sparse.rows(); ++row) {
    if (table.sparse[row].empty() || table.sparse[row].back().index < extent_) continue;
    extent_ = uint64_t{table.sparse[row].back().index} + 1;
    extent_place_ = table.Where(row);
  }
  if (width_ != 0 && extent_ > width_)
    return Invalid("{}: index {} (from 0) is beyond the width of {}", extent_place_, extent_ - 1, width_);
  if (feature_names_.empty()) feature_names_ = table.feature_names;
  if (table.feature_names.empty() || table.feature_names == feature_names_) return absl::OkStatus();
  return Invalid("{} has other feature names than earlier rows", table.Where(0));
}

std::string_view TrainingSet::ReasonToLeaveOut(const Column& column) const {
  if (labels_.Reads(column)) return "label or weight";
  if (column.key.empty()) return "no name";
  return declarations_.Of(column.name).ignored ? "ignored" : "";
}

absl::Status TrainingSet::KeepInputFields(Table& table) {
  const bool is_first = spool_.rows() == 0;
  absl::flat_hash_map<std::string, Column*> inputs;
  for (Column& column : table.columns) {
    const std::string_view reason = ReasonToLeaveOut(column);
    if (!reason.empty()) {
      if (!is_first) continue;
      v1::FieldInfo& info = left_out_.emplace_back();
      info.set_name(column.name);
      info.set_left_out(std::string(reason));
    } else if (column.absent_rows.size() < table.rows) {
      if (!inputs.emplace(column.key, &column).second || !column.absent_rows.empty())
        return table.Require(column.name).status();
      if (is_first) fields_.push_back({.name = column.name, .key = column.key});
    }
  }
  // Whatever order they came in, the same fields give the same model.
  if (is_first) std::ranges::sort(fields_, {}, &Column::key);
  for (const Column& field : fields_) {
    if (!inputs.contains(field.key)) return table.Require(field.name).status();
  }
  std::vector<Column> ordered;
  for (const Column& field : fields_) ordered.push_back(std::move(*inputs.extract(field.key).mapped()));
  if (!inputs.empty())
    return Invalid("{} has a field {} that earlier rows lack", table.Where(0),
                   Quoted(inputs.begin()->second->name));
  table.columns = std::move(ordered);
  return absl::OkStatus();
}

}  // namespace scorenet
