#pragma once

#include <optional>
#include <vector>

#include "input/csv_layout.h"

namespace scorenet::cli {

// Tells the rows of a table from the headings, remarks and totals that people put among them.
class StrayRows {
 public:
  enum class Kind {
    kData,
    // A heading or a remark.
    kRemark,
    // A total, unless a row of data comes right after it.
    kTotal,
    // The same for one that has every cell, so that only the end of the file shows it to be a total.
    kCompleteTotal,
  };

  StrayRows(const CsvLayout& layout, bool keeps_doubtful_rows)
      : starts_with_phrases_(layout.starts_with_phrases),
        keeps_doubtful_rows_(keeps_doubtful_rows),
        longest_numbers_(layout.names.size()) {}

  // The row has a cell that is not empty. `follows_gap` says that an empty row or line is above it.
  Kind Classify(const CsvRow& row, bool follows_gap);

  // Call it when a row that seemed a total has turned out to be data.
  void TotalsAreData() { totals_are_data_ = true; }

 private:
  bool IsRemark(const CsvRow& row, bool follows_gap) const;
  Kind ClassifyTotal(const CsvRow& row) const;

  bool starts_with_phrases_;
  bool keeps_doubtful_rows_;
  bool totals_are_data_ = false;
  // Of each column that has had a cell.
  std::vector<std::optional<size_t>> longest_numbers_;
};

}  // namespace scorenet::cli
