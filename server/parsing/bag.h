#pragma once

#include <optional>
#include <string>
#include <vector>

#include "server/table/cell.h"

namespace scorenet {

struct BagItem {
  std::string key;
  double amount = 1;
};

// Reads an object of amounts or a list of keys, or text that spells one as JSON. An amount may be spelled as
// any number cell, or be a boolean; an item with none is left out. Anything nested is refused.
std::optional<std::vector<BagItem>> ParseBag(const Cell& cell);

// The amount that a member of a bag has: NaN if it is missing, and nothing if it is no amount.
std::optional<double> ParseAmount(const Cell& cell);

}  // namespace scorenet
