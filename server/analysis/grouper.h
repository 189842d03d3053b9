#pragma once

#include <map>

#include "server/model/model.h"

namespace scorenet {

// Some rows, by their positions, and what they have in common.
struct RowGroup {
  std::string value;
  std::vector<uint32_t> rows;
};

// Sorts rows into groups by one field: numbers into fifths, dates into months or years, and anything else by
// its value.
class Grouper {
 public:
  // The field need not be one of the model's.
  Grouper(const Model& model, const std::string& field);

  absl::Status Add(const Table& table);
  absl::StatusOr<std::vector<RowGroup>> Finish();

 private:
  void AddToScale(const Cell& cell, bool is_missing);

  FieldBinder binder_;
  stored::Reading reading_;
  size_t max_groups_;
  uint32_t rows_ = 0;
  // By normalised key. It stops growing at one over the most.
  std::map<std::string, RowGroup> by_value_;
  // While all the cells are numbers, or all are dates: each row's number or day, or NaN.
  bool may_be_numbers_ = true;
  bool may_be_dates_ = true;
  std::vector<double> scale_;
};

}  // namespace scorenet
