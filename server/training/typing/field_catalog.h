#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "server/base/status.h"
#include "server/table/column.h"

namespace scorenet {

// The fields that a stream of records has, with those of nested objects. Not every row need have every field.
class FieldCatalog {
 public:
  // Whether the settings name a field.
  using IsNamed = std::function<bool(const std::string&)>;

  absl::Status Add(const Column& column);

  // Ordered by case-folded name. An object gives one field per member, such as "style.size", unless it is a
  // bag (amounts under keys that vary by row). Naming it in the settings keeps it whole; naming a member
  // splits it.
  absl::StatusOr<std::vector<std::string>> Fields(const IsNamed& is_named) const;

  // Every name that a setting may use: those of objects and of their members alike.
  std::vector<std::string> AllNames() const;

 private:
  struct Node {
    // The whole path, as it was first spelled.
    std::string name;
    size_t present = 0;
    size_t objects = 0;
    // The sum of log(1 + |amount|).
    double magnitudes = 0;
    bool has_other_values = false;
    bool has_only_amounts = true;
    // Whether it has more members than are listed.
    bool overflows = false;
    std::map<std::string, Node, std::less<>> members;
  };

  void AddCell(const Cell& cell, Node& node);
  static bool IsRecord(const Node& node, const IsNamed& is_named);
  static absl::Status ListFields(const Node& node, const IsNamed& is_named,
                                 std::map<std::string, std::string>& fields);

  Node root_;
  size_t members_ = 0;
};

}  // namespace scorenet
