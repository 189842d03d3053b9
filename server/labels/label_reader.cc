#include "server/labels/label_reader.h"

#include <algorithm>

#include "server/parsing/bag.h"
#include "server/parsing/level.h"
#include "server/parsing/parse.h"
#include "wire/counted.h"

namespace scorenet {
namespace {

constexpr double kMaxWeight = 1e15;

std::vector<std::string> FieldsOf(const v1::Settings& settings) {
  std::vector<std::string> names(settings.label_fields().begin(), settings.label_fields().end());
  if (names.empty() && !settings.label().empty()) names.push_back(settings.label());
  if (!settings.weight_field().empty()) names.push_back(settings.weight_field());
  return names;
}

std::vector<std::string> ClassesOf(const v1::Settings& settings) {
  const auto& names = settings.label_fields().empty() ? settings.classes() : settings.label_fields();
  return {names.begin(), names.end()};
}

}  // namespace

LabelReader::LabelReader(const v1::Settings& settings, const Classes& classes)
    : settings_(settings),
      binder_(FieldsOf(settings)),
      resolver_(settings, classes.names.empty() ? ClassesOf(settings) : classes.names),
      task_is_fixed_(!classes.names.empty()),
      is_multi_label_(task_is_fixed_
                          ? classes.multi_label
                          : !settings.label_fields().empty() || !settings.label_separator().empty()) {}

// Some rows may lack the label field, but at least one row of the first table must have it.
absl::Status LabelReader::CheckLabelField(const Table& table, FieldCells labels) {
  for (size_t row = 0; row < table.rows && !has_seen_label_field_; ++row)
    has_seen_label_field_ = !labels[row].is_absent();
  if (has_seen_label_field_) return absl::OkStatus();
  Classes fields;
  for (const Column& field : table.columns) fields.names.push_back(field.name);
  return Invalid(
      "the label field {} is not among the fields: {}. If the file has no header, give its `column_names`",
      Quoted(settings_.label()), fields.List());
}

absl::StatusOr<std::vector<uint32_t>> LabelReader::Read(const Table& table) {
  std::vector<FieldCells> columns;
  RETURN_IF_ERROR(binder_.Bind(table, columns));
  FieldCells labels{&table.labels};
  const bool has_flags = table.labels.size() == 0 && !settings_.label_fields().empty();
  if (table.labels.size() == 0 && table.has_vectors())
    return Invalid("the rows have no labels; give one for each in rows.labels");
  if (table.labels.size() == 0 && !has_flags) {
    if (settings_.label().empty())
      return Invalid("the rows have no labels; name their field with `settings.label`");
    RETURN_IF_ERROR(CheckLabelField(table, labels = columns[0]));
  }
  std::vector<uint32_t> kept;
  for (size_t row = 0; row < table.rows; ++row) {
    const size_t before = ids_.size();
    const absl::StatusOr<bool> labelled = has_flags ? ReadFlags(table, row, columns) : ReadCell(labels[row]);
    if (!labelled.ok())
      return has_flags ? labelled.status()
                       : Invalid("{}: {}", table.Where(row), MessageOf(labelled.status()));
    ASSIGN_OR_RETURN(const float weight, *labelled ? ReadWeight(table, row, columns) : 0.0F);
    if (weight == 0) {
      ++(*labelled ? weightless_rows_ : unlabelled_rows_);
      ids_.resize(before);
      continue;
    }
    kept.push_back(row);
    counts_.push_back(ids_.size() - before);
    weights_.push_back(weight);
  }
  return kept;
}

absl::StatusOr<float> LabelReader::ReadWeight(const Table& table, size_t row,
                                              std::span<const FieldCells> columns) const {
  if (settings_.weight_field().empty() && table.weights.empty()) return 1.0F;
  const Cell cell = table.weights.empty() ? columns.back()[row] : Cell::Number(table.weights[row]);
  if (cell.is_absent()) return AbsentField(table, row, settings_.weight_field());
  const Parsed weight = ParseNumber(cell);
  if (weight.kind == Parsed::Kind::kValue && weight.value >= 0 && weight.value <= kMaxWeight)
    return static_cast<float>(weight.value);
  return Invalid("{}: {}", table.Where(row), ParseErrorMessage(cell, weight, "a weight from 0 to 1e15"));
}

absl::StatusOr<bool> LabelReader::ReadFlags(const Table& table, size_t row,
                                            std::span<const FieldCells> columns) {
  for (int i = 0; i < settings_.label_fields_size(); ++i) {
    const std::string& name = settings_.label_fields(i);
    const Cell cell = columns[i][row];
    if (cell.is_absent()) return AbsentField(table, row, name);
    if (IsMissing(cell)) return false;
    const std::optional<bool> flag = ParseBoolean(cell);
    if (!flag) return table.CellError(row, name, Invalid("expected yes or no, got {}", Quoted(cell)));
    if (*flag) RETURN_IF_ERROR(AddLabel({.text = name}).status());
  }
  return true;
}

// Text is parsed as a JSON list only in a multi-label task, and even there [0,10] may be a class's name.
bool LabelReader::SpellsList(const Cell& cell) const {
  if (!is_multi_label_ || !cell.text.starts_with('[') || resolver_.Knows(cell)) return false;
  return (settings_.label_separator().empty() || cell.text == "[]" || cell.text.starts_with("[\"")) &&
         ParseBag(cell);
}

absl::StatusOr<bool> LabelReader::ReadList(const Cell& cell) {
  if (task_is_fixed_ && !is_multi_label_)
    return Invalid("the model gives each row one class, but the label is a list");
  is_multi_label_ = true;
  const std::optional<std::vector<BagItem>> items = ParseBag(cell);
  if (!items) return Invalid("expected a list of labels, got {}", Quoted(cell));
  for (const BagItem& item : *items) RETURN_IF_ERROR(AddLabel({.text = item.key}).status());
  return true;
}

absl::StatusOr<bool> LabelReader::ReadCell(const Cell& cell) {
  if (cell.kind == Cell::Kind::kObject)
    return Invalid("the label is an object; name one of its members, as in a.b");
  if (cell.kind == Cell::Kind::kList || SpellsList(cell)) return ReadList(cell);
  const std::string& separator = settings_.label_separator();
  if (separator.empty() || !cell.is_text()) return AddLabel(cell, !is_multi_label_);
  bool labelled = false;
  for (size_t begin = 0; begin <= cell.text.size();) {
    const size_t end = std::min(cell.text.find(separator, begin), cell.text.size());
    ASSIGN_OR_RETURN(const bool added,
                     AddLabel({.text = cell.text.substr(begin, end - begin), .format = cell.format}));
    labelled = labelled || added;
    begin = end + separator.size();
  }
  return labelled;
}

absl::StatusOr<bool> LabelReader::AddLabel(const Cell& cell, bool is_only_label) {
  ASSIGN_OR_RETURN(const uint32_t klass, resolver_.Resolve(cell, is_only_label));
  if (klass != ClassResolver::kNoClass) ids_.push_back(klass);
  return klass != ClassResolver::kNoClass;
}

void LabelReader::AddNotes(LabelledRows& labelled) const {
  if (weightless_rows_ > 0)
    labelled.notes.push_back(fmt::format("left out {} with a weight of 0", Counted(weightless_rows_, "row")));
  if (is_multi_label_ && labelled.unlabelled_rows > 0) {
    labelled.warnings.push_back(fmt::format(
        "left out {} with an empty label cell, as unknown; if that means no, write {}",
        Counted(labelled.unlabelled_rows, "row"), settings_.label_fields().empty() ? "[]" : "no or 0"));
  }
  const auto is_list = [](const std::string& name) {
    return name.starts_with("[\"") || name.starts_with("['");
  };
  if (!task_is_fixed_ && std::ranges::any_of(labelled.classes.names, is_list)) {
    labelled.warnings.emplace_back(
        "some labels spell lists, and each was taken as one class; to split them, use "
        "`settings.label_separator`");
  }
}

absl::StatusOr<LabelledRows> LabelReader::Finish(size_t memory_bytes) {
  ClassResolver::FinalClasses settled = resolver_.Finish();
  LabelledRows labelled{.classes = {std::move(settled.names), is_multi_label_},
                        .notes = std::move(settled.notes),
                        .warnings = std::move(settled.warnings)};
  const size_t classes = labelled.classes.names.size();
  if (is_multi_label_ && weights_.size() * classes / 8 > memory_bytes)
    return Exhausted("{} rows with {} classes need more memory than the server allows", weights_.size(),
                     classes);
  Targets& targets = labelled.targets = {.task = labelled.classes.task(), .classes = classes};
  auto id = ids_.begin();
  for (uint32_t row = 0; row < weights_.size(); id += counts_[row++]) {
    if (counts_[row] == 1 && settled.positions[*id] == ClassResolver::kNoClass) {
      labelled.missing_label_rows.push_back(row);
      continue;
    }
    if (is_multi_label_) targets.flags.resize(targets.flags.size() + classes);
    for (const uint32_t klass : std::span(id, counts_[row])) {
      const uint32_t position = settled.positions[klass];
      if (!is_multi_label_) targets.labels.push_back(position);
      if (is_multi_label_ && position < classes) targets.flags[targets.rows() * classes + position] = true;
    }
    targets.weights.push_back(weights_[row]);
  }
  ids_ = std::vector<uint32_t>();
  counts_ = std::vector<uint32_t>();
  weights_ = std::vector<float>();
  labelled.unlabelled_rows = unlabelled_rows_ + labelled.missing_label_rows.size();
  if (targets.rows() == 0) {
    return labelled.unlabelled_rows == 0
               ? Invalid("there are no rows")
               : Invalid("none of the {} rows has a label", labelled.unlabelled_rows);
  }
  AddNotes(labelled);
  return labelled;
}

}  // namespace scorenet
