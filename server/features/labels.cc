#include "server/features/labels.h"

#include <algorithm>
#include <numeric>

#include "server/base/limits.h"
#include "server/table/bag.h"
#include "server/table/cell.h"
#include "server/table/unicode.h"

namespace scorenet {
namespace {

constexpr double kMaxWeight = 1e15;

std::string KeyOf(std::string_view name) {
  std::string storage;
  return std::string(LevelKey({.text = name}, {}, storage));
}

absl::StatusOr<float> ReadWeight(const Table& table, size_t row, const Column* column) {
  if (column == nullptr && table.weights.empty()) return 1.0F;
  const Cell cell =
      table.weights.empty() ? (*column)[row] : Cell{.number = table.weights[row], .is_number = true};
  const Parsed weight = ParseNumber(cell, table.format);
  if (weight.kind == Parsed::Kind::kValue && weight.value >= 0 && weight.value <= kMaxWeight)
    return static_cast<float>(weight.value);
  return Invalid("{}: {}", table.Where(row), Complaint(cell, weight, "a weight from 0 to 1e15"));
}

}  // namespace

absl::StatusOr<uint32_t> Classes::Find(std::string_view name, std::string_view role) const {
  const auto found = std::ranges::find(names, KeyOf(name), KeyOf);
  if (found == names.end())
    return Invalid("{} {} is not one of the classes: {}. If it is inherited, see --reset (reset)", role,
                   Quoted(name), List());
  return found - names.begin();
}

std::string Classes::List() const {
  constexpr size_t kShown = 10;
  std::string list;
  for (size_t i = 0; i < std::min(kShown, names.size()); ++i) list += (i > 0 ? ", " : "") + Quoted(names[i]);
  return names.size() > kShown ? fmt::format("{} and {} more", list, names.size() - kShown) : list;
}

LabelReader::LabelReader(const v1::Settings& settings, const Classes& classes)
    : settings_(settings), task_is_fixed_(!classes.names.empty()) {
  for (const auto& [from, to] : settings.label_map()) renames_[KeyOf(from)] = to;
  if (task_is_fixed_) {
    for (const std::string& name : classes.names) Declare(name);
  } else {
    for (const std::string& name :
         settings.label_fields().empty() ? settings.classes() : settings.label_fields())
      Declare(name);
  }
  closed_ = !classes_.names.empty();
  classes_.multi_label = task_is_fixed_
                             ? classes.multi_label
                             : !settings.label_fields().empty() || !settings.label_separator().empty();
}

void LabelReader::Declare(std::string_view name) {
  if (id_by_key_.try_emplace(KeyOf(name), classes_.names.size()).second) classes_.names.emplace_back(name);
}

bool LabelReader::Reads(const Column& column) const {
  const auto is_named = [&](const std::string& name) { return !name.empty() && Fold(name) == column.key; };
  return is_named(settings_.label()) || is_named(settings_.weight_field()) ||
         std::ranges::any_of(settings_.label_fields(), is_named);
}

absl::StatusOr<std::vector<const Column*>> LabelReader::LabelColumns(const Table& table) const {
  if (table.labels.size() > 0) return std::vector{&table.labels};
  if (table.has_vectors()) return Invalid("the rows have no labels; give one for each in rows.labels");
  std::vector<const Column*> columns;
  for (const std::string& name : settings_.label_fields()) {
    ASSIGN_OR_RETURN(columns.emplace_back(), table.Require(name));
  }
  if (!columns.empty()) return columns;
  if (settings_.label().empty())
    return Invalid("the rows have no labels; name their field with --label (settings.label)");
  const absl::StatusOr<const Column*> column = table.Require(settings_.label());
  if (column.ok()) return std::vector{*column};
  const bool is_unknown = std::ranges::none_of(
      table.columns, [key = Fold(settings_.label())](const Column& c) { return c.key == key; });
  if (!is_unknown) return column.status();
  Classes fields;
  for (const Column& field : table.columns) fields.names.push_back(field.name);
  return Invalid(
      "the label field {} is not among the fields: {}. If the file has no header, name its columns with "
      "--columns",
      Quoted(settings_.label()), fields.List());
}

absl::StatusOr<std::vector<uint32_t>> LabelReader::Read(const Table& table) {
  ASSIGN_OR_RETURN(const std::vector<const Column*> columns, LabelColumns(table));
  const bool has_flags = table.labels.size() == 0 && !settings_.label_fields().empty();
  const Column* weights = nullptr;
  if (!settings_.weight_field().empty() && table.weights.empty()) {
    ASSIGN_OR_RETURN(weights, table.Require(settings_.weight_field()));
  }
  std::vector<uint32_t> kept;
  for (size_t row = 0; row < table.rows; ++row) {
    const size_t before = ids_.size();
    const absl::StatusOr<bool> labelled =
        has_flags ? ReadFlags(table, row, columns) : ReadCell((*columns[0])[row], table.format);
    if (!labelled.ok())
      return has_flags ? labelled.status()
                       : Invalid("{}: {}", table.Where(row), MessageOf(labelled.status()));
    ASSIGN_OR_RETURN(const float weight, *labelled ? ReadWeight(table, row, weights) : 0.0F);
    unlabelled_rows_ += *labelled ? 0 : 1;
    if (weight == 0) {
      ids_.resize(before);
      continue;
    }
    kept.push_back(row);
    counts_.push_back(ids_.size() - before);
    weights_.push_back(weight);
  }
  return kept;
}

absl::StatusOr<bool> LabelReader::ReadFlags(const Table& table, size_t row,
                                            std::span<const Column* const> columns) {
  for (const Column* column : columns) {
    const Cell cell = (*column)[row];
    if (IsMissing(cell)) return false;
    const std::optional<bool> flag = ParseBoolean(cell);
    if (!flag) return table.CellError(row, *column, fmt::format("expected yes or no, got {}", Quoted(cell)));
    if (*flag) RETURN_IF_ERROR(AddLabel({.text = column->name}, {}).status());
  }
  return true;
}

absl::StatusOr<bool> LabelReader::ReadCell(const Cell& cell, const CellFormat& format) {
  if (const auto items = cell.text.starts_with('[') ? ParseBag(cell) : std::nullopt) {
    if (task_is_fixed_ && !classes_.multi_label)
      return Invalid("the model gives each row one class, but the label is a list");
    classes_.multi_label = true;
    for (const BagItem& item : *items) RETURN_IF_ERROR(AddLabel({.text = item.key}, {}).status());
    return true;
  }
  const std::string& separator = settings_.label_separator();
  if (separator.empty() || cell.is_number) return AddLabel(cell, format);
  bool labelled = false;
  for (size_t begin = 0; begin <= cell.text.size();) {
    const size_t end = std::min(cell.text.find(separator, begin), cell.text.size());
    ASSIGN_OR_RETURN(const bool added, AddLabel({.text = cell.text.substr(begin, end - begin)}, format));
    labelled = labelled || added;
    begin = end + separator.size();
  }
  return labelled;
}

absl::StatusOr<bool> LabelReader::AddLabel(const Cell& cell, const CellFormat& format) {
  if (cell.text.size() > limits::kLabelBytes) {
    return Invalid("the label {} is longer than {} bytes; is --label the right field?", Quoted(cell),
                   limits::kLabelBytes);
  }
  std::string key(LevelKey(cell, format, key_));
  Cell label = cell;
  if (const auto renamed = renames_.find(key); renamed != renames_.end()) {
    renamed_.insert(key);
    label = {.text = renamed->second};
    key = KeyOf(label.text);
  }
  if (const auto known = id_by_key_.find(key); known != id_by_key_.end()) {
    ids_.push_back(known->second);
    return true;
  }
  if (IsMissing(label)) return false;
  if (closed_) {
    return Invalid(
        "the label {} is not one of the classes: {}. Only Train can add a class; see --classes "
        "(settings.classes)",
        Quoted(label), classes_.List());
  }
  if (classes_.names.size() == limits::kClasses) {
    return Invalid("there are more than {} classes; is the label a number or an identifier?",
                   limits::kClasses);
  }
  ids_.push_back(id_by_key_[key] = classes_.names.size());
  classes_.names.emplace_back(Spelling(label, key_));
  return true;
}

// Numbers by value, then words, so that the order of the rows does not show. Returns each class's new
// position.
std::vector<uint32_t> LabelReader::SortClasses() {
  std::vector<uint32_t> positions(classes_.names.size());
  std::iota(positions.begin(), positions.end(), 0);
  if (closed_) return positions;
  std::vector<std::tuple<bool, double, std::string, uint32_t>> ranks;
  for (const auto& [key, id] : id_by_key_) {
    const Parsed number = ParseNumber({.text = key}, {});
    ranks.emplace_back(number.kind != Parsed::Kind::kValue, number.value, key, id);
  }
  std::sort(ranks.begin(), ranks.end());
  const std::vector<std::string> names = classes_.names;
  for (uint32_t position = 0; position < ranks.size(); ++position) {
    positions[std::get<3>(ranks[position])] = position;
    classes_.names[position] = names[std::get<3>(ranks[position])];
  }
  return positions;
}

std::vector<std::string> LabelReader::Warnings() const {
  std::vector<std::string> warnings;
  for (const auto& [from, to] : settings_.label_map()) {
    if (!renamed_.contains(KeyOf(from)))
      warnings.push_back(fmt::format("the label map names {}, which no row has", Quoted(from)));
  }
  std::ranges::sort(warnings);
  if (classes_.multi_label && unlabelled_rows_ > 0) {
    warnings.push_back(
        fmt::format("{} rows with an empty label cell were left out as unknown; if that means no, write {}",
                    unlabelled_rows_, settings_.label_fields().empty() ? "[]" : "no or 0"));
  }
  return warnings;
}

absl::StatusOr<Labelled> LabelReader::Finish(size_t memory_bytes) {
  if (weights_.empty()) {
    return unlabelled_rows_ == 0 ? Invalid("there are no rows")
                                 : Invalid("none of the {} rows has a label", unlabelled_rows_);
  }
  if (classes_.multi_label && weights_.size() * classes_.names.size() / 8 > memory_bytes) {
    return Exhausted("{} rows with {} classes need more memory than the server allows", weights_.size(),
                     classes_.names.size());
  }
  const std::vector<uint32_t> positions = SortClasses();
  for (uint32_t& id : ids_) id = positions[id];
  Targets targets{.task = classes_.task(), .classes = classes_.names.size(), .weights = std::move(weights_)};
  if (!classes_.multi_label) {
    targets.labels = std::move(ids_);
  } else {
    targets.flags.resize(targets.rows() * targets.classes);
    auto id = ids_.begin();
    for (size_t row = 0; row < targets.rows(); ++row) {
      for (size_t i = 0; i < counts_[row]; ++i) targets.flags[row * targets.classes + *id++] = true;
    }
  }
  return Labelled{classes_, std::move(targets), Warnings()};
}

}  // namespace scorenet
