#include "server/training/learners/screening.h"

#include "server/encoding/field_inputs.h"

namespace scorenet {

std::vector<bool> FindUsefulSources(std::span<const double> gains) {
  constexpr size_t kMinSources = 20;
  if (gains.size() < kMinSources) return {};
  // If most sources are noise, their gains lie around the median.
  std::vector<double> sorted(gains.begin(), gains.end());
  std::ranges::sort(sorted);
  const double median = sorted[sorted.size() / 2];
  const double bar = median + 8 * (median - sorted[sorted.size() / 10]);
  std::vector<bool> is_useful;
  for (const double gain : gains) is_useful.push_back(gain > bar);
  const size_t useful = std::ranges::count(is_useful, true);
  return useful > 0 && 3 * useful < gains.size() ? is_useful : std::vector<bool>();
}

ScreenedInputs Screen(const TrainingData& data, const stored::Forest& forest,
                      const std::vector<bool>& is_useful) {
  const InputLayout& layout = data.layout;
  ScreenedInputs screened{
      layout, {.dense = data.inputs.dense}, std::vector<bool>(layout.dense + layout.sparse, true)};
  std::vector<bool>& is_kept = screened.is_kept;
  for (const uint32_t source : forest.sources()) {
    if (is_useful[source]) continue;
    if (forest.reads_dense()) {
      is_kept[source] = false;
    } else {
      ForEachInput(*data.encoder, data.encoder->fields(static_cast<int>(source)),
                   [&](size_t input) { is_kept[input] = false; });
    }
  }
  std::erase_if(screened.layout.groups,
                [&](const InputGroup& group) { return !is_kept[layout.dense + group.begin]; });
  for (size_t row = 0; row < data.inputs.rows(); ++row) {
    for (size_t i = 0; i < layout.dense; ++i) screened.inputs.dense[row][i] *= is_kept[i] ? 1 : 0;
    for (const Entry& entry : data.inputs.sparse[row]) {
      if (is_kept[layout.dense + entry.index]) screened.inputs.sparse.Add(entry.index, entry.value);
    }
    screened.inputs.sparse.EndRow();
  }
  return screened;
}

void ZeroScreenedWeights(const ScreenedInputs& screened, Network& network) {
  const size_t dense = screened.layout.dense;
  for (Layer* layer : {&network.layers.front(), &network.linear}) {
    for (size_t input = 0; input < screened.is_kept.size() && layer->units() > 0; ++input) {
      if (!screened.is_kept[input])
        std::ranges::fill(input < dense ? layer->dense[input] : layer->sparse[input - dense], 0.0F);
    }
  }
}

}  // namespace scorenet
