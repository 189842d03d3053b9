#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "server/table/cell.h"

// Reading a cell as a category's level, a class or a boolean.
namespace scorenet {

// Which spellings are the same level. It is in the order of Reading.Matching in model.proto.
enum class Matching {
  // Any letter case, and numerals by their value: 042 is 42, and 2.10 is 2.1.
  kByValue,
  // Any letter case, and 1 however it is written as a float: +1, 1.0 or 1.00.
  kAnyCase,
  kExact,
};

// A canonical spelling, equal for cells that match. The view is into the cell or `storage`.
std::string_view LevelKey(const Cell& cell, Matching matching, std::string& storage);
std::string LevelKey(std::string_view text, Matching matching = Matching::kAnyCase);

std::optional<bool> ParseBoolean(const Cell& cell);

// Whether the spellings are all booleans, such as {Y, yes, N}, rather than letter codes, such as {F, N, T}.
bool AreBooleanSpellings(std::span<const std::string> spellings);

// Whether a missing-value marker is a real level in a column with these other values. Only NA can be: among
// similar two-letter codes (NA is Namibia), or if blanks already mark the missing values.
bool IsMissingMarkerALevel(std::string_view mark, std::span<const std::string> others, bool has_blanks);

}  // namespace scorenet
