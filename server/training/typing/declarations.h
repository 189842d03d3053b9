#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "scorenet/v1/settings.pb.h"
#include "server/table/binding.h"

namespace scorenet {

// What the settings say of one field.
struct Declaration {
  // As the settings spell it.
  std::string name;
  bool ignored = false;
  bool is_group = false;
  v1::FieldType type = v1::INFERRED;
  std::vector<std::string> order;
  std::vector<std::string> special_values;
  // +1 for increasing, -1 for decreasing.
  int direction = 0;
};

// The settings that name fields, gathered by field.
class Declarations {
 public:
  // Fails where they contradict each other.
  static absl::StatusOr<Declarations> From(const v1::Settings& settings);

  // Lets Of() find the table's columns that the settings spell another way, as "Debt Ratio" for debt_ratio.
  absl::Status MatchColumns(const Table& table);

  // Its name is empty if the settings say nothing of the field.
  const Declaration& Of(std::string_view field) const;

  // Fails if a field is named that is not among `fields`, as a typo must not pass for a declaration.
  absl::Status CheckNames(std::span<const std::string_view> fields) const;

 private:
  absl::flat_hash_map<std::string, Declaration> by_key_;
  FieldBinder binder_;
  Declaration none_;
};

}  // namespace scorenet
