#pragma once

#include <cstddef>

// Half-open ranges of rows, for splitting work among threads.
namespace scorenet {

struct RowRange {
  size_t begin;
  size_t end;

  size_t size() const { return end - begin; }
};

// One of `parts` even ranges that cover `rows`.
inline RowRange PartOf(size_t rows, size_t part, size_t parts) {
  return {rows * part / parts, rows * (part + 1) / parts};
}

}  // namespace scorenet
