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
    // Not a value of the wanted type.
    kOther,
    // Of the wanted type, but ambiguous or at odds with the stated format. `advice` says what to do.
    kUnclear,
  };
  Kind kind = Kind::kOther;
  double value = 0;
  // Of a number, such as "%" or "$".
  std::string_view unit;
  std::string_view advice;
};

// The error message for a failed parse. `wanted` is a phrase such as "a number".
std::string ParseErrorMessage(const Cell& cell, const Parsed& parsed, std::string_view wanted);

// Reads 12.5, 1e-3, 83.70%, $1,200, (15) and the like. The value is finite.
Parsed ParseNumber(const Cell& cell);

// A number whose unit is a word, as in "850 sqft", "12 months" or "USD 40".
struct Quantity {
  Cell number;
  // Folded, and singular.
  std::string unit;
};

// Splits the cell into number and unit, if it has both. It does not check that the number parses.
std::optional<Quantity> SplitQuantity(const Cell& cell);

// As ParseNumber, but also accepts a number written with this unit word.
Parsed ParseNumberIn(std::string_view unit, const Cell& cell);

// How to resolve what a date's text leaves ambiguous.
struct DateRules {
  // Two-digit years map to [first_year, first_year + 99]. With 0 they are kUnclear.
  int first_year = 0;
  // Used if the cell's format states no order.
  CellFormat::DateOrder order = CellFormat::DateOrder::kUnstated;
  // If false, an offset such as +02:00 is ignored.
  bool converts_to_utc = false;
};

// Its value is in whole days from 1970.
struct ParsedDate : Parsed {
  // From 0 to below 24, if it has a time of day.
  std::optional<double> hour;
  // As written, if the year had two digits.
  std::optional<int> short_year;
  bool has_zone = false;
  // Whether it is written like 01/02/2024, so that reading it depends on the date order.
  bool has_order = false;
};

// Reads the usual spellings of a day or a month, with or without a time.
ParsedDate ParseDate(const Cell& cell, const DateRules& rules);

// Reads a time of day such as 14:30, 2:30:15 pm or 14:30+02:00, as local hours: any offset is ignored.
Parsed ParseTime(const Cell& cell);

}  // namespace scorenet
