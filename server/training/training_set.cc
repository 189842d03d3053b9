#include "server/training/training_set.h"

#include <algorithm>

#include "server/base/background.h"
#include "server/base/hash.h"
#include "server/table/unicode.h"
#include "server/training/typing/name_hints.h"

namespace scorenet {
namespace {

uint64_t AddRows(const Table& table, uint64_t hash) {
  // Cell hashes are summed, so the fingerprint does not depend on the order of the fields.
  std::vector<uint64_t> of_rows(table.rows);
  for (const Column& column : table.columns) {
    const uint64_t seed = Hash(column.key);
    for (size_t row = 0; row < table.rows; ++row) {
      if (row % 4096 == 0) Yield();
      if (const Cell cell = column[row]; !IsBlank(cell)) of_rows[row] += Hash(cell.Payload(), seed);
    }
  }
  for (size_t row = 0; row < table.rows; ++row) {
    hash = Combine(hash, table.form == Table::Form::kDense    ? HashValues(table.dense_row(row))
                         : table.form == Table::Form::kSparse ? HashValues(table.sparse[row])
                                                              : of_rows[row]);
  }
  return hash;
}

bool MayGroup(std::string_view name) { return IsNamedLikeIdentifier(name) || IsNamedLikeSubject(name); }

}  // namespace

TrainingSet::TrainingSet(LabelReader labels, Declarations declarations, const JobMonitor& monitor)
    : labels_(std::move(labels)), declarations_(std::move(declarations)), spool_(monitor) {
  for (const std::string& name : labels_.binder().names()) label_keys_.insert(Fold(name));
}

absl::Status TrainingSet::Add(Table table) {
  if (table.rows == 0) return absl::OkStatus();
  if (spool_.rows() > 0 && table.has_vectors() != has_vectors_)
    return Invalid("{}: records and vectors cannot be mixed", table.Where(0));
  has_vectors_ = table.has_vectors();
  ASSIGN_OR_RETURN(const std::vector<uint32_t> kept, labels_.Read(table));
  if (kept.empty()) return absl::OkStatus();
  if (kept.size() < table.rows) table = table.Select(kept);
  RETURN_IF_ERROR(has_vectors_ ? CheckVectors(table) : NoteColumns(table));
  std::erase_if(table.columns, [this](const Column& column) { return !IsSpooled(column); });
  fingerprint_ = AddRows(table, fingerprint_);
  table.labels = {};
  table.weights.clear();
  return spool_.Add(table);
}

absl::StatusOr<LabelledRows> TrainingSet::FinishLabels(const Resources& resources) {
  ASSIGN_OR_RETURN(LabelledRows labelled, labels_.Finish(resources.memory_bytes / 128));
  spool_.Drop(std::move(labelled.missing_label_rows));
  return labelled;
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

absl::Status TrainingSet::NoteColumns(const Table& table) {
  RETURN_IF_ERROR(declarations_.MatchColumns(table));
  std::vector<FieldCells> labels;
  RETURN_IF_ERROR(labels_.binder().Bind(table, labels));
  for (const FieldCells& field : labels) {
    if (field.column != nullptr && field.member.empty()) label_keys_.insert(field.column->key);
  }
  for (const Column& column : table.columns) RETURN_IF_ERROR(catalog_.Add(column));
  return absl::OkStatus();
}

std::string_view TrainingSet::ReasonToLeaveOut(const std::string& name) const {
  const std::string key = Fold(name);
  if (label_keys_.contains(key)) return "label or weight";
  if (key.empty()) return "no name";
  const Declaration& declaration = declarations_.Of(name);
  if (declaration.ignored) return "ignored";
  return declaration.is_group && declaration.type == v1::INFERRED && declaration.direction == 0 ? "group"
                                                                                                : "";
}

bool TrainingSet::IsSpooled(const Column& column) const {
  const std::string_view reason = ReasonToLeaveOut(column.name);
  return reason.empty() || declarations_.Of(column.name).is_group ||
         (reason == "ignored" && MayGroup(column.name));
}

absl::StatusOr<TrainingSet::Fields> TrainingSet::ListFields() const {
  ASSIGN_OR_RETURN(const std::vector<std::string> names, catalog_.Fields([this](const std::string& name) {
    const Declaration& declaration = declarations_.Of(name);
    return !declaration.name.empty() || label_keys_.contains(Fold(name));
  }));
  Fields fields;
  for (const std::string& name : names) {
    const std::string_view reason = ReasonToLeaveOut(name);
    if (reason.empty()) {
      fields.inputs.push_back(name);
      continue;
    }
    if (reason == "ignored" && MayGroup(name)) fields.ignored_ids.push_back(name);
    v1::FieldInfo& info = fields.left_out.emplace_back();
    info.set_name(name);
    info.set_left_out(std::string(reason));
  }
  return fields;
}

absl::Status TrainingSet::CheckNames(const v1::Settings& given) const {
  if (spool_.rows() == 0) return absl::OkStatus();
  const std::vector<std::string> names = catalog_.AllNames();
  ASSIGN_OR_RETURN(const Declarations declared, Declarations::From(given));
  RETURN_IF_ERROR(declared.CheckNames(std::vector<std::string_view>(names.begin(), names.end())));
  // A reason declares nothing of its field, and may name a vector's element.
  v1::Settings coded;
  for (const v1::ReasonCode& reason : given.reasons()) coded.add_ignore(reason.field());
  ASSIGN_OR_RETURN(const Declarations mentioned, Declarations::From(coded));
  const std::vector<std::string>& known = has_vectors_ ? feature_names_ : names;
  return mentioned.CheckNames(std::vector<std::string_view>(known.begin(), known.end()));
}

}  // namespace scorenet
