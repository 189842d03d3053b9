#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "server/table/table.h"

namespace scorenet {

// NaN, blank, or a usual mark for it such as NA, null or ?.
bool IsMissing(const Cell& cell);

// The cell as text. A number is spelled into `storage`.
std::string_view Spelling(const Cell& cell, std::string& storage);
std::string Quoted(const Cell& cell);

// What a category or label is compared by: its folded text, with one spelling for each number, so that
// 1, 1.0 and "+1" agree. The view is into `storage`.
std::string_view LevelKey(const Cell& cell, const CellFormat& format, std::string& storage);

std::optional<bool> ParseBoolean(const Cell& cell);

// The outcome of reading a cell as a number or a date.
struct Parsed {
  enum class Kind {
    kValue,
    kMissing,
    // It is nothing of the sort.
    kOther,
    // It is one, but the format does not say which. `advice` says what to do.
    kUnclear,
  };
  Kind kind = Kind::kOther;
  double value = 0;
  // Of a number, such as "%" or "$".
  std::string_view unit;
  std::string_view advice;
};

// Reads 12.5, 1e-3, 83.70%, $1,200, (15) and the like. The value is finite.
Parsed ParseNumber(const Cell& cell, const CellFormat& format);

// A number whose unit is a word, as in "850 sqft", "12 months" or "USD 40".
struct Quantity {
  Cell number;
  // Folded, and singular.
  std::string unit;
};

// The cell's two parts, if it has them. Whether the first is a number is not looked at.
std::optional<Quantity> SplitQuantity(const Cell& cell);

// ParseNumber, which also reads a number in this unit.
Parsed ParseNumberIn(std::string_view unit, const Cell& cell, const CellFormat& format);

// Reads the usual spellings of a day or a month, as days from 1970. A time of day is passed over.
Parsed ParseDate(const Cell& cell, const CellFormat& format);

// Why `parsed` is of no use where a `wanted`, such as "a number", was expected.
std::string Complaint(const Cell& cell, const Parsed& parsed, std::string_view wanted);

}  // namespace scorenet
