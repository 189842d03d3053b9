#include "server/analysis/importance.h"

#include <absl/container/flat_hash_map.h>

#include <cmath>

#include "server/analysis/bands.h"
#include "server/base/random.h"
#include "server/kernels/denormals.h"
#include "server/model/explainer.h"
#include "server/network/pass.h"

namespace scorenet {
namespace {

constexpr size_t kSampledRows = 2'000;
constexpr size_t kSampledInputs = 200'000;
// In multiply-adds, for a model that is slow to explain.
constexpr size_t kSampledWork = 300'000'000;
constexpr size_t kEffectBands = 12;
constexpr size_t kElementsShown = 100;

// A stratified sample: one random row from each of `count` equal ranges.
std::vector<uint32_t> Sample(const EncodedDataset& rows, size_t work_per_row) {
  const size_t inputs = rows.dense.size() + rows.sparse.entries().size() + rows.wide.entries();
  const size_t count =
      std::min(rows.rows(), std::clamp<size_t>(std::min(kSampledInputs * rows.rows() / (inputs + 1),
                                                        kSampledWork / (work_per_row + 1)),
                                               200, kSampledRows));
  Random random(0);
  std::vector<uint32_t> sample;
  for (size_t i = 0; i < count; ++i) {
    const RowRange range = PartOf(rows.rows(), i, count);
    sample.push_back(range.begin + random.Below(range.size()));
  }
  return sample;
}

Explanations ExplainRows(const Model& model, const EncodedDataset& rows, std::span<const uint32_t> sample) {
  const FlushDenormals flush;
  const stored::Statistics& statistics = model.statistics;
  const Explainer explainer(
      model, statistics.has_watched_class() ? std::optional(statistics.watched_class()) : std::nullopt);
  Explanations explanations;
  EncodedRows block;
  Matrix logits;
  for (size_t begin = 0; begin < sample.size(); begin += kBlockRows) {
    block.SelectAllInputs(rows, sample.subspan(begin, std::min(kBlockRows, sample.size() - begin)));
    model.ensemble.Logits(block, logits);
    explainer.Explain(block, logits, explanations);
  }
  return explanations;
}

void RecordElements(const Model& model, const Explanations& explanations, v1::VersionInfo& info) {
  absl::flat_hash_map<uint32_t, double> totals;
  for (const Contribution& part : explanations.contributions) totals[part.source] += std::abs(part.value);
  std::vector<std::pair<double, uint32_t>> ranked;
  for (const auto& [element, total] : totals) ranked.emplace_back(-total, element);
  std::ranges::sort(ranked);
  ranked.resize(std::min(ranked.size(), kElementsShown));
  info.clear_fields();
  for (const auto& [negated, element] : ranked) {
    v1::FieldInfo& field = *info.add_fields();
    field.set_name(model.encoder->NameOf(element));
    field.set_importance(-negated / static_cast<double>(explanations.rows.size()));
  }
}

// `bin_of(i)` is the field's bin in the row that explanation i is of.
template <typename BinOf>
void RecordField(const Model& model, size_t field, const Explanations& explanations, const BinOf& bin_of,
                 v1::FieldInfo& info) {
  const Bands bands = BandsOfField(model, field, kEffectBands);
  std::vector<double> counts(bands.labels.size());
  std::vector<double> sums(bands.labels.size());
  const auto rows = static_cast<double>(explanations.rows.size());
  double size = 0;
  for (size_t i = 0; i < explanations.rows.size(); ++i) {
    const float value = explanations.Of(i)[field].value;
    size += std::abs(value);
    counts[bands.of_bin[bin_of(i)]] += 1;
    sums[bands.of_bin[bin_of(i)]] += value;
  }
  info.set_importance(size / rows);
  info.clear_effects();
  for (size_t i = 0; i < counts.size() && model.statistics.has_watched_class(); ++i) {
    const size_t band = (i + Bin::kOrdinary) % counts.size();  // the ordinary values first
    if (counts[band] == 0) continue;
    v1::Effect& effect = *info.add_effects();
    effect.set_label(bands.labels[band]);
    effect.set_share(counts[band] / rows);
    effect.set_contribution(sums[band] / counts[band]);
  }
}

}  // namespace

void ForEachUsedField(const stored::Encoder& encoder, v1::VersionInfo& info,
                      const std::function<void(size_t, v1::FieldInfo&)>& visit) {
  absl::flat_hash_map<std::string, size_t> positions;
  for (int i = 0; i < encoder.fields_size(); ++i) positions[encoder.fields(i).name()] = i;
  for (v1::FieldInfo& field : *info.mutable_fields()) {
    if (const auto found = positions.find(field.name()); found != positions.end())
      visit(found->second, field);
  }
}

void RecordImportance(const Model& model, const EncodedDataset& rows, std::span<const uint8_t> bins,
                      v1::VersionInfo& info) {
  const std::vector<uint32_t> sample = Sample(rows, WorkPerRow(model));
  const Explanations explanations = ExplainRows(model, rows, sample);
  if (model.statistics.has_watched_class())
    info.set_effect_class(model.classes.names[model.statistics.watched_class()]);
  const auto& fields = model.encoder->stored().fields();
  if (fields.empty()) return RecordElements(model, explanations, info);
  ForEachUsedField(model.encoder->stored(), info, [&](size_t position, v1::FieldInfo& field) {
    const auto bin_of = [&](size_t i) { return bins[size_t{sample[i]} * fields.size() + position]; };
    RecordField(model, position, explanations, bin_of, field);
  });
}

}  // namespace scorenet
