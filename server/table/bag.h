#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "server/table/table.h"

namespace scorenet {

// A cell holds a bag, or a set of labels, as JSON.
struct BagItem {
  std::string key;
  double amount = 1;
};

// Reads {"key": amount, ...} or ["key", ...]. An amount may be spelled as any number cell, or be a boolean;
// an item with none is left out. Anything nested is refused.
std::optional<std::vector<BagItem>> ParseBag(const Cell& cell);

// The text as a JSON string.
std::string JsonString(std::string_view text);

}  // namespace scorenet
