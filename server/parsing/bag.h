#pragma once

#include <optional>
#include <string>
#include <vector>

#include "server/table/cell.h"

// Parsing of bags: cells that hold a set of keys, each with an amount, such as {"shop": 12.5}.
namespace scorenet {

struct BagItem {
  std::string key;
  double amount = 1;
};

// Reads an object of amounts or a list of keys, or either as JSON text. An amount is anything ParseNumber
// reads, or a boolean; items with a missing amount are skipped. Nested values give nullopt.
std::optional<std::vector<BagItem>> ParseBag(const Cell& cell);

// One item's amount: NaN if it is missing, nullopt if it does not parse.
std::optional<double> ParseAmount(const Cell& cell);

}  // namespace scorenet
