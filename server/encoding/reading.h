#pragma once

#include <algorithm>

#include "scorenet/stored/model.pb.h"
#include "server/parsing/level.h"
#include "server/parsing/parse.h"
#include "server/table/unicode.h"

// Applies a field's stored parsing rules (stored::Reading) to cells, for both fitting and encoding.
namespace scorenet {

inline Matching MatchingOf(const stored::Reading& reading) {
  return static_cast<Matching>(reading.matching());
}

inline DateRules DateRulesOf(const stored::Reading& reading) {
  return {static_cast<int>(reading.first_year()), static_cast<CellFormat::DateOrder>(reading.date_order()),
          reading.converts_to_utc()};
}

// As IsMissing, except that markers such as NA do not count if they are levels of this field.
inline bool IsMissing(const Cell& cell, const stored::Reading& reading) {
  return IsMissing(cell) && std::ranges::none_of(reading.kept_marks(), [&](const std::string& mark) {
           return EqualsInAnyCase(Trim(cell.text), mark);
         });
}

// Also counts "None" and "NaT" if the field says so. For text, and for a cell that matches no category level.
inline bool IsMissingOrNull(const Cell& cell, const stored::Reading& reading) {
  return IsMissing(cell, reading) || (reading.reads_python_nulls() && IsPythonNull(cell));
}

}  // namespace scorenet
