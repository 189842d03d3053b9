#pragma once

#include <array>
#include <bitset>
#include <span>
#include <string_view>
#include <vector>

#include "input/file_options.h"

namespace scorenet::cli {

// What some cells of one column show of how it writes numbers and dates.
struct FormatClues {
  void Add(std::string_view cell);

  // Numbers whose decimal mark is certain.
  size_t points = 0;
  size_t commas = 0;
  // Those whose mark could also group thousands, such as 1.234; and those of them that end in 0.
  size_t unclear_points = 0;
  size_t unclear_commas = 0;
  size_t padded_points = 0;
  // Whole numbers without a mark: from 1 to 999, and from 1000.
  size_t short_wholes = 0;
  size_t long_wholes = 0;

  // By DateOrder, how many dates of three numbers cannot be in that order.
  std::array<size_t, 4> misfits{};
  // The values of their first and last numbers, where the year has two digits.
  std::bitset<100> firsts;
  std::bitset<100> lasts;
  bool has_hyphens = false;

 private:
  void AddNumber(std::string_view cell);
  void AddDate(std::string_view cell);
};

// Each column's format: what the user says, else what its own cells show, else what the other columns show.
// Only cells that can be read one way count, so where they settle nothing the server refuses those that can
// be read in two.
std::vector<v1::CellFormat> SettleFormats(std::span<const FormatClues> columns, char separator,
                                          const FileOptions& options);

}  // namespace scorenet::cli
