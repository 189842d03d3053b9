#include "server/training/learners/fit_ensemble.h"

#include "server/analysis/skill.h"
#include "server/training/learners/linear_learner.h"

namespace scorenet {
namespace {

// Enough to stack on and to measure; each further fold would cost a whole fit of the linear models.
constexpr size_t kLinearHeldOutRows = 5'000;

Matrix SelectRows(const Matrix& matrix, std::span<const uint32_t> rows) {
  Matrix chosen(rows.size(), matrix.cols());
  for (size_t i = 0; i < rows.size(); ++i) std::ranges::copy(matrix[rows[i]], chosen.data(i));
  return chosen;
}

// Adds the weights of one base model to `sum`. The first model's stacking weight becomes the calibration's
// slope, so the others are taken relative to it.
void AddStacked(const StackingWeights& stack, size_t base, const Matrix& weights, Matrix& sum) {
  std::vector<float> factors(stack.shifts.size());
  std::ranges::transform(stack.weights[base], stack.weights[0], factors.begin(), std::divides());
  sum.Resize(weights.rows(), weights.cols());
  for (size_t input = 0; input < weights.rows(); ++input) {
    for (size_t k = 0; k < weights.cols(); ++k) sum[input][k] += factors[k] * weights[input][k];
  }
}

// Merges the linear base models, which follow the networks in `stack`, into one part.
PartHandle MergeLinear(const StackingWeights& stack, std::span<const Matrix> fitted,
                       const LinearPart* inherited) {
  LinearWeights sum;
  for (size_t i = 0; i < fitted.size(); ++i) AddStacked(stack, 1 + i, fitted[i], sum.wide);
  if (inherited != nullptr) {
    const LinearWeights& own = inherited->weights();
    AddStacked(stack, 1 + fitted.size(), own.wide, sum.wide);
    for (const auto matrix : {&Layer::dense, &Layer::sparse, &Layer::bias})
      AddStacked(stack, 1 + fitted.size(), own.layer.*matrix, sum.layer.*matrix);
  }
  return std::make_shared<LinearPart>(std::move(sum));
}

}  // namespace

absl::StatusOr<FittedEnsemble> FitEnsemble(const TrainingData& data, const Targets& calibration_targets,
                                           const Hyperparameters& parameters, const Resources& resources) {
  const size_t rows = data.targets.rows();
  const bool has_wide = data.layout.wide > 0;
  const Folds folds(data.targets, parameters.folds, parameters.seed);
  size_t held_out_folds = std::min(parameters.members, folds.count());
  if (has_wide)
    held_out_folds = std::min(held_out_folds, 1 + (kLinearHeldOutRows - 1) * folds.count() / rows);

  ASSIGN_OR_RETURN(FittedNetworks networks, FitNetworks(data, parameters, folds, resources));
  FittedEnsemble fitted{.held_out = folds.RowsOfFirst(held_out_folds),
                        .curve = networks.curve,
                        .folds = std::move(networks.folds)};
  std::vector<BaseLogits> bases;
  bases.push_back({SelectRows(networks.logits, fitted.held_out), 1, kMinSlope});

  FittedLinearModels linear;
  if (has_wide) {
    ASSIGN_OR_RETURN(linear, FitLinearModels(data, std::move(networks.logits), folds, held_out_folds,
                                             parameters.seed, resources));
    std::ranges::move(linear.held_out, std::back_inserter(bases));
  }
  const auto inherited = data.start != nullptr ? data.start->Find<LinearPart>() : nullptr;
  if (inherited != nullptr) {
    const Ensemble alone{{inherited}, Calibration::Identity(data.targets.outputs())};
    bases.push_back({alone.Logits(data.inputs, fitted.held_out), data.start->calibration.slopes[0], 0});
  }

  const bool can_fit = parameters.calibrates && rows >= kFewRows;
  const StackingWeights stack = FitStacking(
      bases, calibration_targets, std::span(fitted.held_out).first(can_fit ? fitted.held_out.size() : 0));
  fitted.held_out_logits = stack.Apply(bases);
  fitted.ensemble = {{networks.part}, {stack.weights[0], stack.shifts}};
  if (bases.size() > 1) fitted.ensemble.parts.push_back(MergeLinear(stack, linear.weights, inherited.get()));
  if (parameters.calibrates && !has_wide) {
    for (float& slope : fitted.ensemble.calibration.slopes) slope *= networks.max_slope;
    Blend(networks.max_slope, 0, fitted.held_out_logits, fitted.held_out_logits);
  }
  return fitted;
}

}  // namespace scorenet
