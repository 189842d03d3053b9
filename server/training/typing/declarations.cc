#include "server/training/typing/declarations.h"

#include "absl/container/flat_hash_set.h"
#include "server/table/field_names.h"
#include "server/table/unicode.h"

namespace scorenet {
namespace {

absl::Status Imply(v1::FieldType type, std::string_view reason, Declaration& field) {
  if (field.type != v1::INFERRED && field.type != type) {
    return Invalid("field {} has {}, so it cannot be of type {}", Quoted(field.name), reason,
                   v1::FieldType_Name(field.type));
  }
  field.type = type;
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Declarations> Declarations::From(const v1::Settings& settings) {
  Declarations all;
  const auto field = [&all](const std::string& name) -> Declaration& {
    return all.by_key_.try_emplace(Fold(name), Declaration{.name = name}).first->second;
  };
  for (const std::string& name : settings.ignore()) field(name).ignored = true;
  if (!settings.group().empty()) field(settings.group()).is_group = true;
  for (const auto& [name, type] : settings.types()) {
    if (!v1::FieldType_IsValid(type)) return Invalid("field {} has an unknown type", Quoted(name));
    field(name).type = type;
  }
  for (const auto& [name, order] : settings.orders()) {
    field(name).order.assign(order.values().begin(), order.values().end());
    RETURN_IF_ERROR(Imply(v1::CATEGORY, "an order", field(name)));
  }
  for (const auto& [name, special] : settings.special_values()) {
    field(name).special_values.assign(special.values().begin(), special.values().end());
    // Marks such as NA can be the levels of a category too.
    const bool are_marks = std::ranges::all_of(
        special.values(), [](const std::string& value) { return IsMissing({.text = value}); });
    if (!are_marks || (field(name).type != v1::INFERRED && field(name).type != v1::CATEGORY))
      RETURN_IF_ERROR(Imply(v1::NUMBER, "special values", field(name)));
  }
  for (const std::string& name : settings.increasing()) field(name).direction = 1;
  for (const std::string& name : settings.decreasing()) {
    if (std::exchange(field(name).direction, -1) == 1) {
      return Invalid(
          "field {} is declared both increasing and decreasing; if one is inherited, drop it with `reset`",
          Quoted(name));
    }
  }
  std::vector<std::string> names;
  for (const auto& [key, declaration] : all.by_key_) names.push_back(declaration.name);
  all.binder_ = FieldBinder(std::move(names));
  return all;
}

absl::Status Declarations::MatchColumns(const Table& table) {
  std::vector<FieldCells> fields;
  RETURN_IF_ERROR(binder_.Bind(table, fields));
  for (size_t i = 0; i < fields.size(); ++i) {
    if (fields[i].column != nullptr && fields[i].member.empty())
      by_key_.try_emplace(fields[i].column->key, Declaration(Of(binder_.names()[i])));
  }
  return absl::OkStatus();
}

const Declaration& Declarations::Of(std::string_view field) const {
  const auto found = by_key_.find(Fold(field));
  return found == by_key_.end() ? none_ : found->second;
}

absl::Status Declarations::CheckNames(std::span<const std::string_view> fields) const {
  absl::flat_hash_set<std::string> keys;
  for (const std::string_view field : fields) keys.insert(LooseKey(Fold(field)));
  for (const auto& [key, declaration] : by_key_) {
    if (keys.contains(LooseKey(key))) continue;
    const std::string near_miss = ClosestName(declaration.name, fields);
    return Invalid("the settings name a field {} that the rows do not have{}", Quoted(declaration.name),
                   near_miss.empty() ? "" : fmt::format("; is {} meant?", Quoted(near_miss)));
  }
  return absl::OkStatus();
}

}  // namespace scorenet
