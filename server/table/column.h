#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "server/table/cell.h"

namespace scorenet {

// One column of a table. All-number and all-text columns are compact; a mixed one stores each cell's kind.
struct Column {
  std::string name;
  // The name, trimmed and folded. Fields are matched by it.
  std::string key;
  CellFormat format;

  // Whole numbers from here on may have lost digits before they were sent.
  double exact_below = 0x1p53;
  std::vector<double> numbers;
  // Unless all cells are numbers: their payloads, concatenated, and where each ends.
  std::string bytes;
  std::vector<uint32_t> ends;
  // Empty if all are text.
  std::vector<Cell::Kind> kinds;

  size_t size() const { return numbers.size() + ends.size(); }
  Cell operator[](size_t row) const {
    if (!numbers.empty()) return Cell::Number(numbers[row]);
    const size_t begin = row == 0 ? 0 : ends[row - 1];
    const std::string_view payload(bytes.data() + begin, ends[row] - begin);
    if (kinds.empty()) return {.text = payload, .format = format};
    Cell cell = Cell::FromPayload(kinds[row], payload);
    cell.format = format;
    return cell;
  }
  bool Has(Cell::Kind kind) const;

  void Add(const Cell& cell);
  // Empties it and keeps the storage.
  void Reset(std::string_view new_name, CellFormat new_format = {});
};

}  // namespace scorenet
