#include "server/table/binding.h"

#include <algorithm>

#include "server/table/field_names.h"
#include "server/table/members.h"
#include "server/table/unicode.h"

namespace scorenet {

Cell FieldCells::NestedOrAbsent(size_t row) const {
  const Cell outer = column != nullptr ? (*column)[row] : Cell{.kind = Cell::Kind::kAbsent};
  if (outer.kind == Cell::Kind::kObject) return Members(outer).Find(member);
  return !outer.is_absent() && IsMissing(outer) ? Cell::Null() : Cell{.kind = Cell::Kind::kAbsent};
}

FieldBinder::FieldBinder(std::vector<std::string> names) : names_(std::move(names)) {
  std::vector<std::string> shared;
  for (size_t i = 0; i < names_.size(); ++i) {
    by_key_[keys_.emplace_back(Fold(names_[i]))] = i;
    const auto [loose, is_new] = by_loose_key_.try_emplace(LooseKey(keys_[i]), i);
    if (!is_new) shared.push_back(loose->first);
  }
  for (const std::string& key : shared) by_loose_key_.erase(key);
  by_loose_key_.erase("");
}

absl::Status FieldBinder::Bind(const Table& table, std::vector<FieldCells>& fields) const {
  fields.assign(names_.size(), {});
  size_t bound = 0;
  for (const Column& column : table.columns) {
    const auto found = by_key_.find(column.key);
    if (found == by_key_.end()) continue;
    if (std::exchange(fields[found->second].column, &column) != nullptr)
      return Invalid("field {} is given twice; rename or remove one", Quoted(names_[found->second]));
    ++bound;
  }
  if (bound == fields.size()) return absl::OkStatus();
  BindMembers(table, fields);
  BindLoosely(table, fields);
  return absl::OkStatus();
}

void FieldBinder::BindMembers(const Table& table, std::vector<FieldCells>& fields) const {
  absl::flat_hash_map<std::string, const Column*> objects;
  for (const Column& column : table.columns) {
    // A column that is all null may stand for objects too.
    size_t row = 0;
    while (row < table.rows && IsBlank(column[row])) ++row;
    if (row == table.rows || column.Has(Cell::Kind::kObject)) objects[column.key] = &column;
  }
  for (size_t i = 0; i < fields.size() && !objects.empty(); ++i) {
    const std::string_view key = keys_[i];
    for (size_t dot = key.find('.'); dot != std::string_view::npos && fields[i].column == nullptr;
         dot = key.find('.', dot + 1)) {
      const auto found = objects.find(std::string(key.substr(0, dot)));
      if (found != objects.end()) fields[i] = {found->second, key.substr(dot + 1)};
    }
  }
}

void FieldBinder::BindLoosely(const Table& table, std::vector<FieldCells>& fields) const {
  // The column for each unbound field, or null if two match.
  absl::flat_hash_map<size_t, const Column*> matches;
  for (const Column& column : table.columns) {
    const auto found = by_loose_key_.find(LooseKey(column.key));
    if (found == by_loose_key_.end() || fields[found->second].column != nullptr) continue;
    if (!matches.try_emplace(found->second, &column).second) matches[found->second] = nullptr;
  }
  for (const auto& [field, column] : matches) fields[field].column = column;
}

absl::Status AbsentField(const Table& table, size_t row, std::string_view name) {
  std::vector<std::string_view> present;
  for (const Column& column : table.columns) {
    if (!column[row].is_absent()) present.emplace_back(column.name);
  }
  const std::string near_miss = ClosestName(name, present);
  if (!near_miss.empty()) {
    return Invalid("{}: field {} is absent; is {} meant to be it?", table.Where(row), Quoted(name),
                   Quoted(near_miss));
  }
  return Invalid("{}: field {} is absent; send null or an empty cell if its value is unknown",
                 table.Where(row), Quoted(name));
}

}  // namespace scorenet
