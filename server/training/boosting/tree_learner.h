#pragma once

#include "server/training/boosting/booster.h"
#include "server/training/boosting/tree_columns.h"
#include "server/training/stacking/folds.h"
#include "server/training/stacking/training_data.h"
#include "server/trees/binning.h"

namespace scorenet {

// The trees that were fitted without one fold.
struct FoldForest {
  stored::Forest forest;
  // The summed gain of the splits on each source.
  std::vector<double> gains;
};

// Boosting without one fold, under way.
struct FoldBooster {
  // With its columns and tables, but no trees.
  stored::Forest forest;
  Booster booster;
  // The held-out rows that the booster watches, and their positions in its logits.
  std::vector<uint32_t> watched;
  std::vector<uint32_t> positions;
};

// Prepares a table for boosting, one fold at a time. Thread-safe; its arguments must outlive it.
class TreeLearner {
 public:
  // `logits`, [rows, outputs], are the networks' held-out ones, whose errors show which numbers are codes,
  // and which ratios matter. `targets` are without the class weights.
  TreeLearner(const TrainingData& data, TreeColumns columns, const Targets& targets, const Matrix& logits,
              TreeShape shape);

  // What that takes, with `boosters` folds under way at once.
  static size_t BytesNeeded(const TrainingData& data, const TreeColumns& columns, size_t boosters);

  FoldBooster Start(const Split& split, bool watches_held_out, Random random) const;
  // Keeps the trees of the first `rounds` rounds.
  FoldForest Finish(FoldBooster fold, size_t rounds) const;

 private:
  void ReadValues();
  void AddRatios(std::span<const std::array<uint32_t, 2>> ratios);

  const TrainingData& data_;
  TreeColumns columns_;
  TreeShape shape_;
  // The rows that are learned from, which of a large table are a sample. The members below have only those.
  std::vector<uint32_t> sample_;
  Targets targets_;
  Matrix values_;
  std::vector<uint32_t> ordered_columns_;
  std::vector<uint32_t> code_columns_;
  BinnedRows ordered_bins_;
};

}  // namespace scorenet
