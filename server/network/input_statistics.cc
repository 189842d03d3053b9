#include "server/network/input_statistics.h"

#include <algorithm>
#include <numeric>

namespace scorenet {

InputStatistics MeasureInputs(const InputLayout& layout, const EncodedRows& rows) {
  std::vector<double> sums(layout.sparse);
  double squares = 0;
  for (const Entry& entry : rows.sparse.entries()) {
    sums[entry.index] += entry.value;
    squares += entry.value * entry.value;
  }
  for (size_t row = 0; row < rows.rows(); ++row) {
    const auto values = rows.dense[row];
    squares += std::transform_reduce(values.begin(), values.end(), values.begin(), 0.0F);
  }
  InputStatistics statistics{std::vector<float>(layout.sparse),
                             static_cast<float>(std::max(1.0, squares / static_cast<double>(rows.rows())))};
  for (const InputGroup& group : layout.groups) {
    const auto own = std::span(sums).subspan(group.begin, group.size);
    const double total = std::max(1.0, std::accumulate(own.begin(), own.end(), 0.0));
    if (group.ordered) std::partial_sum(own.rbegin(), own.rend(), own.rbegin());
    for (size_t k = 0; k < own.size(); ++k)
      statistics.shares[group.begin + k] = static_cast<float>(own[k] / total);
  }
  return statistics;
}

}  // namespace scorenet
