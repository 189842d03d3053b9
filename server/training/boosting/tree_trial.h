#pragma once

#include "server/model/tree_part.h"
#include "server/training/boosting/tree_learner.h"
#include "server/training/stacking/candidate.h"

namespace scorenet {

struct TreeOptions {
  bool fits_new_trees = true;
  // How many folds get a forest.
  size_t folds = 0;
  // Whether fresh rows are likely to repeat training rows.
  bool rows_recur = false;
  uint64_t seed = 0;
};

struct TreeTrial {
  // The new trees, one forest for each fold; empty unless they earn their place.
  std::vector<FoldForest> forests;
  // [rows, outputs]: each row's logits from the new trees that held it out.
  Matrix logits;
  // Of the new trees alone, if they were tried.
  std::optional<double> held_out_loss;
  // Those of the model that is being updated, if any, and their logits for every row.
  std::shared_ptr<const TreePart> inherited;
  Matrix inherited_logits;
};

// Boosts on as few folds as can tell whether trees help beside `network_logits`, and for how many rounds.
// Only if they do are the other folds boosted. `targets` are without the class weights.
absl::StatusOr<TreeTrial> TryTrees(const TrainingData& data, const Targets& targets,
                                   const Matrix& network_logits, const Folds& folds,
                                   const TreeOptions& options, const Resources& resources);

// For the held-out `rows`. It refers to the trial, which must outlive it.
Candidate TreeCandidate(const TreeTrial& trial, std::span<const uint32_t> rows);

}  // namespace scorenet
