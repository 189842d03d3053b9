#include "server/training/aggregates.h"

#include <cfloat>
#include <cmath>

#include "server/analysis/drift.h"
#include "server/analysis/importance.h"
#include "server/analysis/leaks.h"
#include "server/features/field_fit.h"
#include "server/training/field_worth.h"

namespace scorenet {
namespace {

float SizeOf(std::span<const Entry> entries) {
  float size = 0;
  for (const Entry& entry : entries) size += std::abs(entry.value);
  return size;
}

void RecordOutputs(const ScoredRows& scored, stored::Statistics& statistics) {
  const Targets& targets = scored.targets;
  std::vector<double> rates(targets.outputs());
  std::vector<double> curvatures(targets.outputs());
  double total = 0;
  for (const uint32_t row : scored.rows) {
    const double weight = targets.weights[row];
    const std::span<const float> probabilities = scored.Of(row).last(targets.outputs());
    for (size_t k = 0; k < rates.size(); ++k) {
      rates[k] += targets.HasOutput(row, k) ? weight : 0;
      curvatures[k] += weight * probabilities[k] * (1.0 - probabilities[k]);
    }
    total += weight;
  }
  statistics.clear_rates();
  statistics.clear_curvatures();
  for (size_t k = 0; k < rates.size(); ++k) {
    statistics.add_rates(static_cast<float>(rates[k] / total));
    statistics.add_curvatures(static_cast<float>(std::max(0.0, curvatures[k] / total)));
  }
  const Estimate skill = MeasureSkill(scored);
  statistics.set_skill(static_cast<float>(skill.value));
  statistics.set_skill_error(static_cast<float>(skill.error));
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

void RecordAggregates(const EncodedSet& set, const Targets& targets, const Learned& learned,
                      const Assessment& held_out, Model& model, v1::VersionInfo& info) {
  RecordOutputs(held_out.scored(), model.statistics);
  RecordDriftReference(held_out.probabilities, set.bins, model);
  RecordImportance(model, set.inputs, set.bins, info);

  const auto& fields = model.encoder->stored().fields();
  const std::vector<uint32_t> uninformative =
      FindUninformativeFields(model, set.inputs, targets, learned.folds);
  model.statistics.mutable_uninformative_fields()->Assign(uninformative.begin(), uninformative.end());
  const std::vector<size_t> leaks = FindLeaks(set.bins, fields.size(), targets);
  ForEachUsedField(model.encoder->stored(), info, [&](size_t position, v1::FieldInfo& field) {
    DescribeRange(fields[static_cast<int>(position)], field);
    field.set_uninformative(std::ranges::binary_search(uninformative, position));
    if (std::ranges::count(leaks, position) > 0) field.set_leaks_label(true);
  });
}

}  // namespace scorenet
