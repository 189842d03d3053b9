#pragma once

#include <string_view>

#include "scorenet/v1/rows.pb.h"

namespace scorenet::cli {

// What some cells of a file show of how it writes numbers and dates. Only cells that can be read one way
// count, so where they settle nothing the server refuses those that can be read in two.
class FormatClues {
 public:
  void Add(std::string_view cell);

  v1::CellFormat::Decimal Decimal(char separator) const;
  v1::CellFormat::DateOrder DateOrder() const;

 private:
  void AddNumber(std::string_view cell);
  void AddDate(std::string_view cell);

  size_t points_ = 0;
  size_t commas_ = 0;
  // Such as 1,234.
  size_t unclear_commas_ = 0;
  size_t days_first_ = 0;
  size_t months_first_ = 0;
};

}  // namespace scorenet::cli
