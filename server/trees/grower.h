#pragma once

#include <vector>

#include "server/base/random.h"
#include "server/base/row_range.h"
#include "server/kernels/splitter.h"

namespace scorenet {

struct GrowthRules {
  SplitRules split;
  size_t leaves = 0;
  uint32_t depth = 0;
  // How many columns, drawn afresh, each node may split on.
  size_t columns_per_node = 0;
  bool draws_cuts = false;
};

struct GrownNode {
  // Its parts of the tree's two lists of rows.
  RowRange rows;
  RowRange passengers;
  uint32_t depth = 0;
  TreeSplit split;
  // The position of the left child, which the right one follows; 0 for a leaf.
  uint32_t left = 0;
};

// Grows a tree on `rows` leaf-wise, always splitting the leaf that gains most. `passengers` have no say, but
// are sent down it too. Both lists are reordered so that each node's lie together. `gradients` is as for
// FindBestSplit.
std::vector<GrownNode> GrowTree(const BinnedRows& data, std::span<uint32_t> rows,
                                std::span<uint32_t> passengers, const GradientSums* gradients,
                                const GrowthRules& rules, Random& random);

}  // namespace scorenet
