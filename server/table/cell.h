#pragma once

#include <cmath>
#include <cstdint>
#include <string>
#include <string_view>

namespace scorenet {

// How the sender writes numbers and dates in text. Both enums must keep the order of those in rows.proto.
struct CellFormat {
  enum class Decimal : uint8_t { kPoint, kComma, kUnknown, kProbablyPoint };
  enum class DateOrder : uint8_t { kUnstated, kDayFirst, kMonthFirst, kYearFirst };
  Decimal decimal = Decimal::kPoint;
  DateOrder date_order = DateOrder::kUnstated;
};

// A non-owning view of one value, with the type that it was sent in. Null is empty text or NaN.
struct Cell {
  enum class Kind : uint8_t {
    kText,
    kNumber,
    // An integer of magnitude 2^53 or more, which a double may round. Smaller ones are kNumber.
    kInteger,
    kTime,
    kList,
    kObject,
    // The row lacks the field altogether.
    kAbsent,
  };

  // Empty unless it is text.
  std::string_view text;
  // For kInteger, the nearest double; for kTime, seconds since the Unix epoch.
  double number = 0;
  Kind kind = Kind::kText;
  CellFormat format;
  int64_t integer = 0;
  // The serialised contents of a list or an object; read them with Members.
  std::string_view packed;

  static Cell Number(double number) { return {.number = number, .kind = Kind::kNumber}; }
  static Cell Null() { return Number(NAN); }
  static Cell Integer(int64_t integer);

  bool is_text() const { return kind == Kind::kText; }
  bool is_number() const { return kind == Kind::kNumber || kind == Kind::kInteger; }
  bool is_absent() const { return kind == Kind::kAbsent; }

  // The raw bytes from which FromPayload rebuilds the cell. They never leave the process.
  std::string_view Payload() const;
  static Cell FromPayload(Kind kind, std::string_view payload);
};

// Null, absent or only spaces.
bool IsBlank(const Cell& cell);
// Blank, or a usual mark for a missing value such as NA, null or ?.
bool IsMissing(const Cell& cell);
// "None" or "NaT", which is how Python's missing values arrive when they are sent as text.
bool IsPythonNull(const Cell& cell);

// The cell as trimmed text. Other kinds are formatted into `storage`. Null is "".
std::string_view Spelling(const Cell& cell, std::string& storage);
std::string Quoted(const Cell& cell);

}  // namespace scorenet
