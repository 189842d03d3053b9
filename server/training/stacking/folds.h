#pragma once

#include <cstdint>
#include <vector>

#include "server/labels/targets.h"

namespace scorenet {

// The training and held-out rows of one fit, each in ascending order.
struct Split {
  std::vector<uint32_t> training;
  std::vector<uint32_t> held_out;
};

// Stratified, grouped k-fold cross-validation. A group of rows stays in one fold, so there may be fewer folds
// than were asked for.
class Folds {
 public:
  Folds(const Targets& targets, size_t count, uint64_t seed);

  size_t count() const { return count_; }
  Split HoldOut(size_t fold) const;
  // The rows of the first `folds` folds, fold by fold.
  std::vector<uint32_t> RowsOfFirst(size_t folds) const;

 private:
  void AssignGroupsToFolds(const Targets& targets, uint64_t seed);

  size_t count_;
  std::vector<uint32_t> fold_of_row_;
};

std::vector<uint32_t> AllRows(size_t rows);

}  // namespace scorenet
