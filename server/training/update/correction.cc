#include "server/training/update/correction.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "server/analysis/skill.h"
#include "server/model/linear_part.h"
#include "server/training/learners/dual_solver.h"
#include "server/training/stacking/folds.h"

namespace scorenet {
namespace {

// The prior variance of a weight that no old row constrains. Wide inputs have small values, so theirs is
// larger.
constexpr float kLevelVariance = 4;
constexpr float kWideVariance = 20;
// A new class needs this many negative rows, or nothing would show where its boundary is.
constexpr size_t kRowsToBoundClass = 10;

// The new rows, renumbered to just the inputs that they use, so that the work does not grow with the model.
struct CompactRows {
  PackedRows rows;
  // Numbered as in Statistics.precisions.
  std::vector<uint32_t> inputs;
};

CompactRows Compact(const TrainingData& data) {
  const InputLayout& layout = data.layout;
  CompactRows compact;
  absl::flat_hash_map<uint32_t, uint32_t> positions;
  std::vector<Entry> entries;
  Array<Entry> storage;
  const auto add = [&](uint32_t input, float value) {
    const auto [position, is_new] = positions.try_emplace(input, compact.inputs.size());
    if (is_new) compact.inputs.push_back(input);
    entries.push_back({position->second, value});
  };
  for (size_t row = 0; row < data.inputs.rows(); ++row) {
    for (uint32_t i = 0; i < layout.dense; ++i) add(i, data.inputs.dense[row][i]);
    for (const Entry& entry : data.inputs.sparse[row]) add(layout.dense + entry.index, entry.value);
    for (const Entry& entry : data.inputs.wide.Unpack(row, storage))
      add(layout.dense + layout.sparse + entry.index, entry.value);
    compact.rows.AddRow(entries);
    entries.clear();
  }
  return compact;
}

// For each output, c in: prior variance = 1 / (1 / base variance + c * the input's precision).
std::vector<float> Curvatures(const stored::Statistics& statistics, const Targets& targets) {
  std::vector<float> curvatures(statistics.curvatures().begin(), statistics.curvatures().end());
  // Confidently separated rows have p * (1 - p) near 0, but still need protecting, hence the floor.
  const float usual = std::max(0.1F, std::ranges::max(curvatures));
  for (size_t k = 0; k < curvatures.size(); ++k) {
    size_t without = 0;
    for (size_t row = 0; row < targets.rows(); ++row) without += targets.HasOutput(row, k) ? 0 : 1;
    const bool is_learned_afresh = statistics.rates(static_cast<int>(k)) == 0 && without >= kRowsToBoundClass;
    // Multiclass is fitted one-vs-rest, so a row moves two logits: its own class's and the competing one's.
    curvatures[k] = is_learned_afresh ? 0 : usual * (targets.task == Task::kMulticlass ? 2.0F : 1.0F);
  }
  return curvatures;
}

Matrix Variances(const stored::Statistics& statistics, const TrainingData& data,
                 std::span<const uint32_t> inputs) {
  const InputLayout& layout = data.layout;
  std::vector<bool> is_constrained(layout.dense + layout.sparse);
  for (const InputGroup& group : layout.groups) {
    std::fill_n(is_constrained.begin() + layout.dense + group.begin, group.size, group.direction != 0);
  }
  const std::vector<float> curvatures = Curvatures(statistics, data.targets);
  Matrix variances(inputs.size(), curvatures.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    const bool is_wide = inputs[i] >= is_constrained.size();
    if (!is_wide && is_constrained[inputs[i]]) continue;
    const float precision = statistics.precisions(static_cast<int>(inputs[i]));
    for (size_t k = 0; k < curvatures.size(); ++k) {
      variances[i][k] = 1 / (1 / (is_wide ? kWideVariance : kLevelVariance) + curvatures[k] * precision);
    }
  }
  return variances;
}

// The mean change in the old rows' logits; 0 for outputs that those rows never had.
std::vector<float> MeanShift(const stored::Statistics& statistics, const InputLayout& layout,
                             std::span<const uint32_t> inputs, const Matrix& change) {
  // Wide inputs have no stored means, so estimate them from precision = mean * rows * a row's L1 norm.
  const auto wide = std::span(statistics.precisions().data(), statistics.precisions_size()).last(layout.wide);
  const double rows_times_size =
      std::sqrt(static_cast<double>(statistics.rows()) * std::ranges::fold_left(wide, 0.0, std::plus()));
  std::vector<float> shift(change.cols());
  for (size_t i = 0; i < inputs.size(); ++i) {
    const auto input = static_cast<int>(inputs[i]);
    const float mean =
        input < statistics.means_size()
            ? statistics.means(input)
            : static_cast<float>(statistics.precisions(input) / std::max(rows_times_size, 1.0));
    for (size_t k = 0; k < shift.size(); ++k)
      shift[k] += statistics.rates(static_cast<int>(k)) > 0 ? mean * change[i][k] : 0;
  }
  return shift;
}

// Adds the change to the ensemble's linear terms, and takes its mean effect off the calibration's shifts.
void ApplyChange(const InputLayout& layout, std::span<const uint32_t> inputs, const Matrix& change,
                 std::span<const float> shift, Ensemble& ensemble) {
  const size_t outputs = change.cols();
  const uint32_t first_wide = layout.dense + layout.sparse;
  const auto old = ensemble.Find<LinearPart>();
  LinearWeights linear =
      old != nullptr ? old->weights() : LinearWeights{.wide = Matrix(layout.wide, outputs)};
  for (size_t i = 0; i < inputs.size(); ++i) {
    const uint32_t input = inputs[i];
    if (input < first_wide && linear.layer.units() == 0)
      linear.layer = ZeroNetwork({}, layout, outputs).layers[0];
    float* weights = input >= first_wide     ? linear.wide.data(input - first_wide)
                     : input >= layout.dense ? linear.layer.sparse.data(input - layout.dense)
                                             : linear.layer.dense.data(input);
    for (size_t k = 0; k < outputs; ++k) weights[k] += change[i][k] / ensemble.calibration.slopes[k];
  }
  ensemble.Put(std::make_shared<LinearPart>(std::move(linear)));
  for (size_t k = 0; k < outputs; ++k) ensemble.calibration.shifts[k] -= shift[k];
}

}  // namespace

absl::StatusOr<Ensemble> Correct(const Model& model, const TrainingData& data, const Matrix& logits,
                                 const Resources& resources) {
  const size_t rows = data.targets.rows();
  const CompactRows compact = Compact(data);
  if (compact.inputs.size() > PackedRows::kMaxWidth)
    return Exhausted("the rows have too many different values for an update; train afresh");
  const Matrix variances = Variances(model.statistics, data, compact.inputs);
  Matrix offsets = logits;
  ToOneVsRestLogOdds(data.targets.task, offsets);
  const LinearProblem problem{compact.rows, compact.inputs.size(), data.targets, offsets};
  const Matrix change = SolveLinear(problem, AllRows(rows), 1, &variances, Random(0), resources.monitor);
  RETURN_IF_ERROR(resources.monitor.Check());
  Ensemble ensemble = model.ensemble;
  ApplyChange(data.layout, compact.inputs, change,
              MeanShift(model.statistics, data.layout, compact.inputs, change), ensemble);
  return ensemble;
}

double ShareContradicted(const stored::Statistics& statistics, const ScoredRows& scored) {
  const Targets& targets = scored.targets;
  // The variance of the old rows' scores, rate * (1 - rate) - E[p * (1 - p)]; 0 for a model with no skill.
  double variance = 0;
  for (int k = 0; k < statistics.rates_size(); ++k)
    variance += statistics.rates(k) * (1 - statistics.rates(k)) - statistics.curvatures(k);
  WeightedMean pull;
  for (const uint32_t row : scored.rows) {
    const std::span<const float> scores = scored.Of(row).last(targets.outputs());
    double against = 0;
    bool has_new_class = false;
    for (size_t k = 0; k < scores.size(); ++k) {
      const float rate = statistics.rates(static_cast<int>(k));
      against += (scores[k] - (targets.HasOutput(row, k) ? 1.0 : 0.0)) * (scores[k] - rate);
      has_new_class = has_new_class || (targets.HasOutput(row, k) && rate == 0);
    }
    pull.Add(has_new_class ? 0 : against, targets.weights[row]);
  }
  const double share =
      static_cast<double>(scored.rows.size()) / static_cast<double>(scored.rows.size() + statistics.rows());
  // Subtract two standard errors, so that sampling noise does not accumulate over many updates.
  const double own = std::max(0.0, pull.Get().value - 2 * pull.Get().error) / std::max(variance, 0.005);
  return (1 - share) * statistics.contradicted() + share * own;
}

}  // namespace scorenet
