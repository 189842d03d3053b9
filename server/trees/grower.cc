#include "server/trees/grower.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <queue>

#include "server/base/background.h"

namespace scorenet {
namespace {

// Stable, so that a node reads its rows in the order of memory. Returns the left and the right part.
std::array<RowRange, 2> Partition(const BinnedRows& data, const TreeSplit& split, std::span<uint32_t> all,
                                  RowRange range) {
  thread_local std::vector<uint32_t> storage;
  storage.resize(std::max(storage.size(), range.size()));
  uint32_t* const rights = storage.data();
  uint32_t* const rows = all.data() + range.begin;
  const uint8_t* const bins = data[0] + split.column;
  const size_t stride = data.columns();
  // Subtracting 1 turns the missing bin, 0, into the highest.
  const uint8_t shift = split.missing_goes_right ? 1 : 0;
  const uint8_t last_left = split.bin - shift;
  size_t lefts = 0;
  for (size_t i = 0, count = range.size(); i < count; ++i) {
    const uint32_t row = rows[i];
    rights[i - lefts] = rows[lefts] = row;
    lefts += static_cast<uint8_t>(bins[row * stride] - shift) <= last_left ? 1 : 0;
  }
  std::copy_n(rights, range.size() - lefts, rows + lefts);
  return {RowRange{range.begin, range.begin + lefts}, RowRange{range.begin + lefts, range.end}};
}

}  // namespace

std::vector<GrownNode> GrowTree(const BinnedRows& data, std::span<uint32_t> rows,
                                std::span<uint32_t> passengers, const GradientSums* gradients,
                                const GrowthRules& rules, Random& random) {
  std::vector<GrownNode> nodes;
  std::vector<uint32_t> columns(data.columns());
  std::ranges::iota(columns, 0);
  std::priority_queue<std::pair<float, uint32_t>> by_gain;
  const auto add = [&](GrownNode node) {
    if (node.depth < rules.depth && static_cast<float>(node.rows.size()) >= 2 * rules.split.min_leaf_rows) {
      for (size_t i = 0; i < rules.columns_per_node; ++i)
        std::swap(columns[i], columns[i + random.Below(columns.size() - i)]);
      SplitRules split_rules = rules.split;
      if (rules.draws_cuts) split_rules.cut_seed = random.Next();
      node.split = FindBestSplit(data, rows.subspan(node.rows.begin, node.rows.size()),
                                 std::span(columns).first(rules.columns_per_node), gradients, split_rules);
      // A smaller gain is rounding error.
      if (node.split.gain > 1e-4F) by_gain.emplace(node.split.gain, nodes.size());
    }
    nodes.push_back(node);
    Yield();
  };
  add({{0, rows.size()}, {0, passengers.size()}});
  for (size_t leaves = 1; leaves < rules.leaves && !by_gain.empty(); ++leaves) {
    const GrownNode parent = nodes[by_gain.top().second];
    nodes[by_gain.top().second].left = nodes.size();
    by_gain.pop();
    const auto own = Partition(data, parent.split, rows, parent.rows);
    const auto carried = Partition(data, parent.split, passengers, parent.passengers);
    for (size_t side = 0; side < 2; ++side) add({own[side], carried[side], parent.depth + 1});
  }
  return nodes;
}

}  // namespace scorenet
