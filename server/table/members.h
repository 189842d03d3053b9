#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "server/table/cell.h"

namespace scorenet {

// A view of a list cell's items, in order, or of an object cell's members, sorted by key.
class Members {
 public:
  struct Member {
    // Both are empty in a list. The key is the folded name.
    std::string_view name;
    std::string_view key;
    Cell cell;
  };

  explicit Members(const Cell& container) : packed_(container.packed), format_(container.format) {}

  size_t size() const;
  Member operator[](size_t position) const;

  // The cell at a folded path such as "style.size". Null if a parent is null; absent if not found.
  Cell Find(std::string_view path) const;

 private:
  std::string_view packed_;
  CellFormat format_;
};

// Packs a list or an object.
class MembersBuilder {
 public:
  // Copies the cell. The items of a list have no name.
  void Add(std::string_view name, const Cell& cell);
  size_t bytes() const { return entries_.size(); }

  // The cell is a view into `storage`.
  Cell Finish(Cell::Kind kind, std::string& storage);

 private:
  std::string entries_;
  std::vector<uint32_t> starts_;
};

}  // namespace scorenet
