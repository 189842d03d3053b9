#pragma once

#include <span>
#include <string>
#include <string_view>

// Fuzzy matching of field names.
namespace scorenet {

// A folded name without the spaces, underscores, hyphens and dots between its words, so that "Debt Ratio",
// "debt_ratio" and "DebtRatio" agree. One stays between two digits.
std::string LooseKey(std::string_view key);

// The candidate that `name` could be a misspelling of, or "".
std::string ClosestName(std::string_view name, std::span<const std::string_view> candidates);

}  // namespace scorenet
