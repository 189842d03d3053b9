#pragma once

#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "server/table/table.h"

namespace scorenet {

// The cells of one field in a table: a column, a member of a column's objects, or absent ones. A view into
// the table and the binder.
struct FieldCells {
  const Column* column = nullptr;
  // Folded, such as "size" for the field "style.size".
  std::string_view member;

  Cell operator[](size_t row) const {
    return column != nullptr && member.empty() ? (*column)[row] : NestedOrAbsent(row);
  }

 private:
  Cell NestedOrAbsent(size_t row) const;
};

// Finds some fields in tables by their names: in any letter case, else as members of an object, else by
// LooseKey where only one column and one field fit. Immutable and thread-safe.
class FieldBinder {
 public:
  FieldBinder() = default;
  explicit FieldBinder(std::vector<std::string> names);

  const std::vector<std::string>& names() const { return names_; }

  // Gives the cells of each field. It fails only if the table has one of them twice.
  absl::Status Bind(const Table& table, std::vector<FieldCells>& fields) const;

 private:
  void BindMembers(const Table& table, std::vector<FieldCells>& fields) const;
  void BindLoosely(const Table& table, std::vector<FieldCells>& fields) const;

  std::vector<std::string> names_;
  std::vector<std::string> keys_;
  absl::flat_hash_map<std::string, size_t> by_key_;
  // Without the loose keys that two fields share.
  absl::flat_hash_map<std::string, size_t> by_loose_key_;
};

// INVALID_ARGUMENT which says that the row lacks the field, and what it has that may be a misspelling of it.
absl::Status AbsentField(const Table& table, size_t row, std::string_view name);

}  // namespace scorenet
