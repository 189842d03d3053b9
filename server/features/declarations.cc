#include "server/features/declarations.h"

#include "absl/container/flat_hash_set.h"
#include "server/table/table.h"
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
    RETURN_IF_ERROR(Imply(v1::NUMBER, "special values", field(name)));
  }
  for (const std::string& name : settings.increasing()) field(name).direction = 1;
  for (const std::string& name : settings.decreasing()) {
    if (std::exchange(field(name).direction, -1) == 1) {
      return Invalid(
          "field {} is declared both increasing and decreasing; if one is inherited, drop it with --reset "
          "(reset)",
          Quoted(name));
    }
  }
  return all;
}

const Declaration& Declarations::Of(std::string_view field) const {
  const auto found = by_key_.find(Fold(field));
  return found == by_key_.end() ? none_ : found->second;
}

absl::Status Declarations::CheckNames(std::span<const std::string_view> fields) const {
  absl::flat_hash_set<std::string> keys;
  for (const std::string_view field : fields) keys.insert(Fold(field));
  for (const auto& [key, declaration] : by_key_) {
    if (keys.contains(key)) continue;
    const std::string near_miss = NearMiss(declaration.name, fields);
    return Invalid("the settings name a field {} that the rows do not have{}", Quoted(declaration.name),
                   near_miss.empty() ? "" : fmt::format("; is {} meant?", Quoted(near_miss)));
  }
  return absl::OkStatus();
}

}  // namespace scorenet
