#include "server/training/correction.h"

#include <absl/container/flat_hash_map.h>

#include <numeric>

#include "server/kernels/sparse.h"
#include "server/training/dual_solver.h"
#include "server/training/folds.h"
#include "server/training/wide.h"

namespace scorenet {
namespace {

// The prior variance of a weight that no old row holds: of a level or an element, and of a wide input, whose
// values are small.
constexpr float kLevelVariance = 4;
constexpr float kWideVariance = 20;
constexpr size_t kFolds = 5;
// With fewer rows that lack a class, nothing would tell a model where that class ends.
constexpr size_t kRowsToBoundClass = 10;

// The lesson's rows over just the inputs that they have, so that the work does not grow with the model.
struct CompactRows {
  PackedRows rows;
  // Numbered as in Statistics.stiffness.
  std::vector<uint32_t> inputs;
};

CompactRows Compact(const Lesson& lesson) {
  const InputLayout& layout = lesson.layout;
  CompactRows compact;
  absl::flat_hash_map<uint32_t, uint32_t> positions;
  std::vector<Entry> entries;
  Array<Entry> storage;
  const auto add = [&](uint32_t input, float value) {
    const auto [position, is_new] = positions.try_emplace(input, compact.inputs.size());
    if (is_new) compact.inputs.push_back(input);
    entries.push_back({position->second, value});
  };
  for (size_t row = 0; row < lesson.inputs.rows(); ++row) {
    for (uint32_t i = 0; i < layout.dense; ++i) add(i, lesson.inputs.dense[row][i]);
    for (const Entry& entry : lesson.inputs.sparse[row]) add(layout.dense + entry.index, entry.value);
    for (const Entry& entry : lesson.inputs.wide.Unpack(row, storage))
      add(layout.dense + layout.sparse + entry.index, entry.value);
    compact.rows.AddRow(entries);
    entries.clear();
  }
  return compact;
}

// For each output, what turns an input's stiffness into its anchor.
std::vector<float> Curvatures(const stored::Statistics& statistics, const Targets& targets) {
  std::vector<float> curvatures(statistics.curvatures().begin(), statistics.curvatures().end());
  // Rows that are all told apart with certainty have no curvature, yet there is as much to lose on them.
  const float usual = std::max(0.1F, std::ranges::max(curvatures));
  for (size_t k = 0; k < curvatures.size(); ++k) {
    size_t without = 0;
    for (size_t row = 0; row < targets.rows(); ++row) without += targets.HasOutput(row, k) ? 0 : 1;
    const bool is_learned_afresh = statistics.rates(static_cast<int>(k)) == 0 && without >= kRowsToBoundClass;
    // Each exclusive class is learned against the rest, so a row moves both its own and its rival's logit.
    curvatures[k] = is_learned_afresh ? 0 : usual * (targets.task == Task::kMulticlass ? 2.0F : 1.0F);
  }
  return curvatures;
}

Matrix Variances(const stored::Statistics& statistics, const Lesson& lesson,
                 std::span<const uint32_t> inputs) {
  const InputLayout& layout = lesson.layout;
  std::vector<bool> is_constrained(layout.dense + layout.sparse);
  for (const InputGroup& group : layout.groups) {
    std::fill_n(is_constrained.begin() + layout.dense + group.begin, group.size, group.direction != 0);
  }
  const std::vector<float> curvatures = Curvatures(statistics, lesson.targets);
  Matrix variances(inputs.size(), curvatures.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    const bool is_wide = inputs[i] >= is_constrained.size();
    if (!is_wide && is_constrained[inputs[i]]) continue;
    const float stiffness = statistics.stiffness(static_cast<int>(inputs[i]));
    for (size_t k = 0; k < curvatures.size(); ++k) {
      variances[i][k] = 1 / (1 / (is_wide ? kWideVariance : kLevelVariance) + curvatures[k] * stiffness);
    }
  }
  return variances;
}

// What the change does to the average old row, but for outputs that those rows never had.
std::vector<float> MeanShift(const stored::Statistics& statistics, std::span<const uint32_t> inputs,
                             const Matrix& change) {
  std::vector<float> shift(change.cols());
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i] >= static_cast<uint32_t>(statistics.means_size())) continue;
    for (size_t k = 0; k < shift.size(); ++k) {
      if (statistics.rates(static_cast<int>(k)) > 0)
        shift[k] += statistics.means(static_cast<int>(inputs[i])) * change[i][k];
    }
  }
  return shift;
}

void Apply(const InputLayout& layout, std::span<const uint32_t> inputs, const Matrix& change,
           std::span<const float> shift, Ensemble& ensemble) {
  const size_t outputs = change.cols();
  // One member carries the change for all, so it is scaled up by their number.
  Network& carrier = ensemble.members.front();
  if (carrier.StraightPath() == nullptr) carrier.linear = ZeroNetwork({}, layout, outputs).layers[0];
  Layer& path = carrier.layers.size() == 1 ? carrier.layers[0] : carrier.linear;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const uint32_t input = inputs[i];
    const bool is_wide = input >= layout.dense + layout.sparse;
    float* weights = is_wide                 ? ensemble.wide.data(input - layout.dense - layout.sparse)
                     : input >= layout.dense ? path.sparse.data(input - layout.dense)
                                             : path.dense.data(input);
    const auto scale = static_cast<float>(is_wide ? 1 : ensemble.members.size());
    for (size_t k = 0; k < outputs; ++k) weights[k] += scale * change[i][k] / ensemble.calibration.slopes[k];
  }
  for (size_t k = 0; k < outputs; ++k) ensemble.calibration.shifts[k] -= shift[k];
}

}  // namespace

absl::StatusOr<Learned> Correct(const Model& model, const Lesson& lesson, const Matrix& logits,
                                const Resources& resources) {
  const size_t rows = lesson.targets.rows();
  const CompactRows compact = Compact(lesson);
  if (compact.inputs.size() > PackedRows::kMaxWidth)
    return Exhausted("the rows have too many different values for an update; train afresh");
  const Matrix variances = Variances(model.statistics, lesson, compact.inputs);
  Matrix offsets = logits;
  ToOffsets(lesson.targets.task, offsets);
  const LinearProblem problem{compact.rows, compact.inputs.size(), lesson.targets, offsets};
  const Folds folds(lesson.targets, std::min(kFolds, rows), 0);

  Learned learned{*model.ensemble, AllRows(rows), logits};
  resources.workers.ForEach(folds.count() + 1, [&](size_t job) {
    const Split split = job == 0 ? Split{AllRows(rows)} : folds.HoldOut(job - 1);
    const Matrix change =
        SolveLinear(problem, split.training, 1, &variances, Random(0, job), resources.monitor);
    const std::vector<float> shift = MeanShift(model.statistics, compact.inputs, change);
    if (job == 0) Apply(lesson.layout, compact.inputs, change, shift, learned.ensemble);
    const Matrix moves = WideLogits(compact.rows, split.held_out, change);
    for (size_t i = 0; i < moves.rows(); ++i) {
      for (size_t k = 0; k < shift.size(); ++k)
        learned.held_out_logits[split.held_out[i]][k] += moves[i][k] - shift[k];
    }
  });
  RETURN_IF_ERROR(resources.monitor.Check());
  return learned;
}

}  // namespace scorenet
