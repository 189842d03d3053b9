#pragma once

#include <algorithm>

#include "scorenet/stored/model.pb.h"
#include "server/parsing/level.h"
#include "server/parsing/parse.h"
#include "server/table/unicode.h"

// What a field's stored reading means for its cells. Fitting and encoding both go through these.
namespace scorenet {

inline Matching MatchingOf(const stored::Reading& reading) {
  return static_cast<Matching>(reading.matching());
}

inline DateRules DateRulesOf(const stored::Reading& reading) {
  return {static_cast<int>(reading.first_year()), static_cast<CellFormat::DateOrder>(reading.date_order()),
          reading.converts_to_utc()};
}

// IsMissing, but for the marks that are levels of this field.
inline bool IsMissing(const Cell& cell, const stored::Reading& reading) {
  return IsMissing(cell) && std::ranges::none_of(reading.kept_marks(), [&](const std::string& mark) {
           return EqualsInAnyCase(Trim(cell.text), mark);
         });
}

// For a text or a bag, and for a cell that is none of a category's levels.
inline bool IsMissingOrNull(const Cell& cell, const stored::Reading& reading) {
  return IsMissing(cell, reading) || (reading.reads_python_nulls() && IsPythonNull(cell));
}

}  // namespace scorenet
