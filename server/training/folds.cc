#include "server/training/folds.h"

#include <algorithm>
#include <numeric>

#include "server/base/random.h"

namespace scorenet {

std::vector<uint32_t> AllRows(size_t rows) {
  std::vector<uint32_t> all(rows);
  std::iota(all.begin(), all.end(), 0);
  return all;
}

Folds::Folds(const Targets& targets, size_t count, uint64_t seed)
    : count_(count), fold_of_row_(targets.rows()) {
  std::vector<uint32_t> order = AllRows(targets.rows());
  Random(seed).Shuffle(order);
  // Each class goes on dealing from the fold where the one before it stops.
  std::vector<size_t> next(targets.classes + 1);
  for (const uint32_t label : targets.labels) ++next[label + 1];
  std::partial_sum(next.begin(), next.end(), next.begin());
  for (const uint32_t row : order)
    fold_of_row_[row] = next[targets.labels.empty() ? 0 : targets.labels[row]]++ % count;
}

Split Folds::HoldOut(size_t fold) const {
  Split split;
  for (uint32_t row = 0; row < fold_of_row_.size(); ++row)
    (fold_of_row_[row] == fold ? split.held_out : split.training).push_back(row);
  return split;
}

}  // namespace scorenet
