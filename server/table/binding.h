#pragma once

#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "server/table/table.h"

namespace scorenet {

// A view of one field's cells: a column, one member of a column of objects, or all absent if `column` is
// null. The table and the binder must outlive it.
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

// Matches field names to a table's columns: ignoring case, else as a path into an object column, else by
// LooseKey if that is unambiguous. Immutable and thread-safe.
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
  // Omits loose keys that two fields share.
  absl::flat_hash_map<std::string, size_t> by_loose_key_;
};

// The INVALID_ARGUMENT error for a row that lacks the field. It suggests a column with a similar name.
absl::Status AbsentField(const Table& table, size_t row, std::string_view name);

}  // namespace scorenet
