#include "server/training/stacking/folds.h"

#include <algorithm>
#include <numeric>

#include "server/base/random.h"

namespace scorenet {

std::vector<uint32_t> AllRows(size_t rows) {
  std::vector<uint32_t> all(rows);
  std::ranges::iota(all, 0);
  return all;
}

Folds::Folds(const Targets& targets, size_t count, uint64_t seed)
    : count_(count), fold_of_row_(targets.rows()) {
  if (!targets.groups.empty()) {
    AssignGroupsToFolds(targets, seed);
    return;
  }
  std::vector<uint32_t> order = AllRows(targets.rows());
  Random(seed).Shuffle(order);
  // Round-robin within each class, starting at the fold where the previous class ends.
  std::vector<size_t> next(targets.classes + 1);
  for (const uint32_t label : targets.labels) ++next[label + 1];
  std::partial_sum(next.begin(), next.end(), next.begin());
  for (const uint32_t row : order)
    fold_of_row_[row] = next[targets.labels.empty() ? 0 : targets.labels[row]]++ % count;
}

// Each group, the largest first, goes to the fold that has the fewest rows of its class.
void Folds::AssignGroupsToFolds(const Targets& targets, uint64_t seed) {
  const size_t groups = std::ranges::max(targets.groups) + 1;
  count_ = std::min(count_, groups);
  std::vector<uint32_t> sizes(groups);
  std::vector<uint32_t> labels(groups);
  for (size_t row = 0; row < targets.rows(); ++row) {
    ++sizes[targets.groups[row]];
    if (!targets.labels.empty()) labels[targets.groups[row]] = targets.labels[row];
  }
  std::vector<uint32_t> order = AllRows(groups);
  Random(seed).Shuffle(order);
  std::ranges::stable_sort(order, std::greater(), [&](uint32_t group) { return sizes[group]; });
  // [classes, folds]
  std::vector<size_t> class_rows(targets.classes * count_);
  std::vector<size_t> all_rows(count_);
  const std::vector<uint32_t> folds = AllRows(count_);
  std::vector<uint32_t> fold_of_group(groups);
  for (const uint32_t group : order) {
    size_t* const own = &class_rows[labels[group] * count_];
    const uint32_t fold = fold_of_group[group] =
        std::ranges::min(folds, {}, [&](uint32_t each) { return std::pair(own[each], all_rows[each]); });
    own[fold] += sizes[group];
    all_rows[fold] += sizes[group];
  }
  for (size_t row = 0; row < targets.rows(); ++row) fold_of_row_[row] = fold_of_group[targets.groups[row]];
}

std::vector<uint32_t> Folds::RowsOfFirst(size_t folds) const {
  std::vector<uint32_t> rows;
  for (size_t fold = 0; fold < folds; ++fold)
    std::ranges::copy(HoldOut(fold).held_out, std::back_inserter(rows));
  return rows;
}

Split Folds::HoldOut(size_t fold) const {
  Split split;
  for (uint32_t row = 0; row < fold_of_row_.size(); ++row)
    (fold_of_row_[row] == fold ? split.held_out : split.training).push_back(row);
  return split;
}

}  // namespace scorenet
