#pragma once

#include <vector>

#include "scorenet/stored/model.pb.h"
#include "server/base/matrix.h"
#include "server/base/random.h"
#include "server/labels/targets.h"
#include "server/trees/grower.h"

namespace scorenet {

struct BoostedTrees {
  // Only its nodes. Their columns are those of the binned rows.
  stored::Forest forest;
  // The summed gain of the splits on each column.
  std::vector<double> gains;
};

struct TreeShape {
  size_t leaves = 128;
  SplitRules split = {.l2 = 1, .min_leaf_rows = 2};
};

// Gradient boosting on log loss, with one tree for all the outputs in each round.
class Booster {
 public:
  // It learns from the rows `training`, and keeps the logits of the rows `watched` up to
  // date too. `targets` must outlive it.
  Booster(BinnedRows data, const Targets& targets, std::vector<uint32_t> training,
          std::vector<uint32_t> watched, TreeShape shape, Random random);

  void RunRound();
  // [rows, outputs]
  const Matrix& logits() const { return logits_; }
  // The trees of the first `rounds` rounds. Call it last.
  BoostedTrees Finish(size_t rounds);

 private:
  void ComputeGradients();
  void AddTree(std::span<const GrownNode> nodes, const Matrix& values);

  BinnedRows data_;
  const Targets& targets_;
  size_t outputs_;
  std::vector<uint32_t> training_;
  std::vector<uint32_t> watched_;
  TreeShape shape_;
  Random random_;
  Matrix logits_;
  // 1 where a row has the output, and otherwise 0.
  Matrix answers_;
  Matrix probabilities_;
  std::vector<GradientSums> gradients_;
  stored::Forest forest_;
  // Of each node.
  std::vector<float> gains_;
};

}  // namespace scorenet
