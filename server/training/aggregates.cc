#include "server/training/aggregates.h"

#include <array>
#include <cfloat>
#include <cmath>

#include "server/analysis/drift.h"
#include "server/analysis/importance.h"
#include "server/model/decision.h"

namespace scorenet {
namespace {

float SizeOf(std::span<const Entry> entries) {
  float size = 0;
  for (const Entry& entry : entries) size += std::abs(entry.value);
  return size;
}

}  // namespace

void GrowStatistics(const InputLayout& before, const InputLayout& after, stored::Statistics& statistics) {
  const size_t deep = size_t{after.dense} + after.sparse;
  while (static_cast<size_t>(statistics.means_size()) < deep) statistics.add_means(0);
  std::vector<float> stiffness(statistics.stiffness().begin(), statistics.stiffness().end());
  stiffness.insert(stiffness.end() - before.wide, deep - before.dense - before.sparse, 0);
  stiffness.resize(deep + after.wide);
  statistics.mutable_stiffness()->Assign(stiffness.begin(), stiffness.end());
}

void AddStiffness(const InputLayout& layout, const EncodedStock& rows, const Targets& targets,
                  stored::Statistics& statistics) {
  // Beyond this many rows a sample will do.
  const size_t stride = 1 + rows.rows() / 100'000;
  float* const dense = statistics.mutable_stiffness()->mutable_data();
  float* const sparse = dense + layout.dense;
  float* const wide = sparse + layout.sparse;
  Array<Entry> storage;
  for (size_t row = 0; row < rows.rows(); row += stride) {
    const float weight = targets.weights[row] * static_cast<float>(stride);
    float size = SizeOf(rows.sparse[row]);
    for (const float value : rows.dense[row]) size += std::abs(value);
    for (size_t i = 0; i < layout.dense; ++i) dense[i] += weight * size * std::abs(rows.dense[row][i]);
    for (const Entry& entry : rows.sparse[row]) sparse[entry.index] += weight * size * std::abs(entry.value);
    const std::span<const Entry> terms = rows.wide.Unpack(row, storage);
    const float wide_size = weight * SizeOf(terms);
    for (const Entry& entry : terms) wide[entry.index] += wide_size * std::abs(entry.value);
  }
  for (float& stiffness : *statistics.mutable_stiffness()) stiffness = std::min(stiffness, FLT_MAX);
}

OutputMeans MeasureOutputs(const ScoredRows& scored) {
  const Targets& targets = scored.targets;
  std::vector<std::array<double, 3>> sums(targets.outputs());
  double total = 0;
  double wrong = 0;
  for (const uint32_t row : scored.rows) {
    const double weight = targets.weights[row];
    const std::span<const float> probabilities = scored.Of(row).last(targets.outputs());
    bool is_wrong =
        targets.task == Task::kMulticlass && ChooseClass({}, probabilities) != targets.labels[row];
    for (size_t k = 0; k < sums.size(); ++k) {
      const double p = probabilities[k];
      sums[k][0] += targets.HasOutput(row, k) ? weight : 0;
      sums[k][1] += weight * p;
      sums[k][2] += weight * p * (1 - p);
      is_wrong = is_wrong || (targets.task != Task::kMulticlass && (p > 0.5) != targets.HasOutput(row, k));
    }
    total += weight;
    wrong += is_wrong ? weight : 0;
  }
  OutputMeans means{.error_rate = static_cast<float>(wrong / total)};
  for (const auto& [rate, probability, curvature] : sums) {
    means.rates.push_back(static_cast<float>(rate / total));
    means.probabilities.push_back(static_cast<float>(probability / total));
    means.curvatures.push_back(static_cast<float>(std::max(0.0, curvature / total)));
  }
  return means;
}

void RecordAggregates(const EncodedSet& set, const Assessment& held_out, Model& model,
                      v1::VersionInfo& info) {
  const OutputMeans means = MeasureOutputs(held_out.scored());
  model.statistics.mutable_rates()->Assign(means.rates.begin(), means.rates.end());
  model.statistics.mutable_curvatures()->Assign(means.curvatures.begin(), means.curvatures.end());
  model.statistics.set_error_rate(means.error_rate);
  RecordDriftReference(held_out.probabilities, set.bins, model);
  RecordImportance(model, set.inputs, set.bins, info);
}

}  // namespace scorenet
