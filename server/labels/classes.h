#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "server/base/status.h"
#include "server/labels/targets.h"
#include "server/table/cell.h"

namespace scorenet {

// A model's classes.
struct Classes {
  std::vector<std::string> names;
  bool multi_label = false;

  bool operator==(const Classes&) const = default;
  Task task() const {
    return multi_label ? Task::kMultilabel : names.size() == 2 ? Task::kBinary : Task::kMulticlass;
  }
  // The position of a class named in a setting. `role`, such as "the weighted class", starts the error.
  absl::StatusOr<uint32_t> Find(std::string_view name, std::string_view role) const;
  // The names for a message, such as `"bad", "good"`; a long list is truncated.
  std::string List() const;
};

// Finds a label among some names.
class LabelIndex {
 public:
  // Gives the name the next position. Returns false and changes nothing if the name is already there.
  bool Add(std::string_view name);

  std::optional<uint32_t> FindExact(const Cell& label) const;
  // The exact name, or else the only one that differs in letter case or as 1.0 does from 1. A label that was
  // sent as a number has no spelling, so it also finds the only name with its value.
  std::optional<uint32_t> Find(const Cell& label) const;

 private:
  static constexpr uint32_t kAmbiguous = UINT32_MAX;
  using Positions = absl::flat_hash_map<std::string, uint32_t>;

  Positions exact_;
  Positions any_case_;
  Positions by_value_;
};

}  // namespace scorenet
