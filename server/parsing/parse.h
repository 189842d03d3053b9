#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "server/table/cell.h"

// Reading a cell as a number, a date or a time.
namespace scorenet {

constexpr std::string_view kDigits = "0123456789";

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

// Why `parsed` is of no use where a `wanted`, such as "a number", was expected.
std::string ParseErrorMessage(const Cell& cell, const Parsed& parsed, std::string_view wanted);

// Reads 12.5, 1e-3, 83.70%, $1,200, (15) and the like. The value is finite.
Parsed ParseNumber(const Cell& cell);

// A number whose unit is a word, as in "850 sqft", "12 months" or "USD 40".
struct Quantity {
  Cell number;
  // Folded, and singular.
  std::string unit;
};

// The cell's two parts, if it has them. Whether the first is a number is not looked at.
std::optional<Quantity> SplitQuantity(const Cell& cell);

// ParseNumber, which also reads a number in this unit.
Parsed ParseNumberIn(std::string_view unit, const Cell& cell);

// What a date's text does not say itself.
struct DateRules {
  // A two-digit year is one of the hundred from this one on. With 0 it is unclear.
  int first_year = 0;
  // For a cell whose format states none.
  CellFormat::DateOrder order = CellFormat::DateOrder::kUnstated;
  // If not, an offset such as +02:00 is passed over.
  bool converts_to_utc = false;
};

// Its value is in whole days from 1970.
struct ParsedDate : Parsed {
  // From 0 to below 24, if it has a time of day.
  std::optional<double> hour;
  // As written, if the year had two digits.
  std::optional<int> short_year;
  bool has_zone = false;
  // Whether it is all numbers, in an order that its spelling does not fix.
  bool has_order = false;
};

// Reads the usual spellings of a day or a month, with or without a time.
ParsedDate ParseDate(const Cell& cell, const DateRules& rules);

// Reads a time of day such as 14:30, 2:30:15 pm or 14:30+02:00, as hours on the clock that it was written by.
Parsed ParseTime(const Cell& cell);

}  // namespace scorenet
