#include "server/training/training_statistics.h"

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "server/analysis/drift.h"
#include "server/analysis/importance.h"
#include "server/analysis/leaks.h"
#include "server/analysis/skill.h"
#include "server/training/fitting/fit_field.h"
#include "server/training/uninformative_fields.h"
#include "wire/counted.h"

namespace scorenet {
namespace {

float SizeOf(std::span<const Entry> entries) {
  float size = 0;
  for (const Entry& entry : entries) size += std::abs(entry.value);
  return size;
}

// `all` has every row, as a rare class may have none that is held out.
void RecordOutputs(const ScoredRows& scored, const Targets& all, stored::Statistics& statistics) {
  const Targets& targets = scored.targets;
  std::vector<double> rates(targets.outputs());
  double all_weight = 0;
  for (size_t row = 0; row < all.rows(); ++row) {
    for (size_t k = 0; k < rates.size(); ++k) rates[k] += all.HasOutput(row, k) ? all.weights[row] : 0;
    all_weight += all.weights[row];
  }
  std::vector<double> curvatures(targets.outputs());
  double total = 0;
  for (const uint32_t row : scored.rows) {
    const double weight = targets.weights[row];
    const std::span<const float> probabilities = scored.Of(row).last(targets.outputs());
    for (size_t k = 0; k < rates.size(); ++k) {
      curvatures[k] += weight * probabilities[k] * (1.0 - probabilities[k]);
    }
    total += weight;
  }
  statistics.clear_rates();
  statistics.clear_curvatures();
  for (size_t k = 0; k < rates.size(); ++k) {
    statistics.add_rates(static_cast<float>(rates[k] / all_weight));
    statistics.add_curvatures(static_cast<float>(std::max(0.0, curvatures[k] / total)));
  }
  const Estimate skill = MeasureSkill(scored);
  statistics.set_skill(static_cast<float>(skill.value));
  statistics.set_skill_error(static_cast<float>(skill.error));
}

std::string DescribeScreening(const Encoder& encoder, std::span<const uint32_t> sources) {
  constexpr size_t kNamed = 20;
  const stored::Encoder& stored = encoder.stored();
  std::string names;
  for (const uint32_t source : sources.first(std::min(kNamed, sources.size())))
    names += (names.empty() ? "" : ", ") +
             Quoted(encoder.NameOf(
                 stored.has_vectors() ? stored.vectors().dense_elements(static_cast<int>(source)) : source));
  return fmt::format("the networks leave out {} that the trees had no use for: {}{}",
                     Counted(sources.size(), "field"), names, sources.size() > kNamed ? " and more" : "");
}

}  // namespace

void GrowStatistics(const InputLayout& before, const InputLayout& after, stored::Statistics& statistics) {
  const size_t deep = size_t{after.dense} + after.sparse;
  while (static_cast<size_t>(statistics.means_size()) < deep) statistics.add_means(0);
  std::vector<float> precisions(statistics.precisions().begin(), statistics.precisions().end());
  precisions.insert(precisions.end() - before.wide, deep - before.dense - before.sparse, 0);
  precisions.resize(deep + after.wide);
  statistics.mutable_precisions()->Assign(precisions.begin(), precisions.end());
}

void AddPrecisions(const InputLayout& layout, const EncodedDataset& rows, const Targets& targets,
                   stored::Statistics& statistics) {
  // Beyond this many rows a sample will do.
  const size_t stride = 1 + rows.rows() / 100'000;
  float* const dense = statistics.mutable_precisions()->mutable_data();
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
  for (float& precision : *statistics.mutable_precisions()) precision = std::min(precision, FLT_MAX);
}

void RecordStatistics(const EncodedTrainingSet& set, const Targets& targets, const FittedEnsemble& fitted,
                      const ScoredDataset& held_out, Model& model, v1::VersionInfo& info) {
  RecordOutputs(held_out.scored(), targets, model.statistics);
  RecordDriftReference(held_out.probabilities, set.bins, model);
  RecordImportance(model, set.inputs, set.bins, info);

  info.mutable_training()->mutable_parts()->Assign(fitted.parts.begin(), fitted.parts.end());
  if (!fitted.screened_out.empty()) info.add_notes(DescribeScreening(*model.encoder, fitted.screened_out));
  const auto& fields = model.encoder->stored().fields();
  const std::vector<uint32_t> uninformative =
      FindUninformativeFields(model, set.inputs, targets, fitted.folds);
  model.statistics.mutable_uninformative_fields()->Assign(uninformative.begin(), uninformative.end());
  const std::vector<size_t> leaks = FindLeaks(set.bins, fields.size(), targets);
  ForEachUsedField(model.encoder->stored(), info, [&](size_t position, v1::FieldInfo& field) {
    DescribeRange(fields[static_cast<int>(position)], field);
    field.set_uninformative(std::ranges::binary_search(uninformative, position));
    if (std::ranges::contains(leaks, position)) field.set_leaks_label(true);
  });
}

}  // namespace scorenet
