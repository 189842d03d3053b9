#pragma once

#include <cstdint>
#include <vector>

#include "server/labels/targets.h"

namespace scorenet {

// The rows that one fit learns from, and those that judge it. Both ascend.
struct Split {
  std::vector<uint32_t> training;
  std::vector<uint32_t> held_out;
};

// The rows dealt at random into even parts, each class evenly too. A group of rows stays whole, so there may
// be fewer parts than were asked for.
class Folds {
 public:
  Folds(const Targets& targets, size_t count, uint64_t seed);

  size_t count() const { return count_; }
  Split HoldOut(size_t fold) const;
  // The rows of the first `folds` folds, fold by fold.
  std::vector<uint32_t> RowsOfFirst(size_t folds) const;

 private:
  void DealGroups(const Targets& targets, uint64_t seed);

  size_t count_;
  std::vector<uint32_t> fold_of_row_;
};

std::vector<uint32_t> AllRows(size_t rows);

}  // namespace scorenet
