#include "server/network/input_statistics.h"

#include <algorithm>
#include <numeric>

namespace scorenet {

std::vector<float> GroupShares(const InputLayout& layout, std::span<const float> sparse_means) {
  std::vector<float> shares(layout.sparse);
  for (const InputGroup& group : layout.groups) {
    const auto means = sparse_means.subspan(group.begin, group.size);
    std::vector<double> own(means.begin(), means.end());
    const double total = std::max(1e-12, std::ranges::fold_left(own, 0.0, std::plus()));
    if (group.ordered) std::partial_sum(own.rbegin(), own.rend(), own.rbegin());
    for (size_t k = 0; k < own.size(); ++k) shares[group.begin + k] = static_cast<float>(own[k] / total);
  }
  return shares;
}

InputStatistics MeasureInputs(const InputLayout& layout, const EncodedDataset& rows) {
  std::vector<double> sums(layout.dense + layout.sparse);
  double squares = 0;
  for (const Entry& entry : rows.sparse.entries()) {
    sums[layout.dense + entry.index] += entry.value;
    squares += entry.value * entry.value;
  }
  for (size_t row = 0; row < rows.rows(); ++row) {
    const auto values = rows.dense[row];
    squares += std::transform_reduce(values.begin(), values.end(), values.begin(), 0.0F);
    for (size_t i = 0; i < values.size(); ++i) sums[i] += values[i];
  }
  const auto count = static_cast<double>(rows.rows());
  InputStatistics statistics{.mean_squared_norm = static_cast<float>(std::max(1.0, squares / count))};
  for (const double sum : sums) statistics.means.push_back(static_cast<float>(sum / count));
  statistics.shares = GroupShares(layout, std::span(statistics.means).subspan(layout.dense));
  return statistics;
}

}  // namespace scorenet
