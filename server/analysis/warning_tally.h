#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "server/base/status.h"
#include "server/encoding/bins.h"

namespace scorenet {

// Counts row warnings by field. The summary may be stored, so it quotes no cell.
class WarningTally {
 public:
  void Add(std::span<const Warning> warnings) {
    for (const Warning& warning : warnings) ++counts_[std::string(warning.field)];
  }

  // A line for each field with warnings in over a quarter of the rows, as after a change of unit.
  std::vector<std::string> Summary(size_t rows) const {
    std::vector<std::string> lines;
    for (const auto& [field, count] : counts_) {
      if (4 * count <= rows) continue;
      lines.push_back(fmt::format("{} warnings about {} in {} rows; predict on them to see why", count,
                                  field.empty() ? "the vectors" : "field " + Quoted(field), rows));
    }
    return lines;
  }

 private:
  std::map<std::string, size_t> counts_;
};

}  // namespace scorenet
