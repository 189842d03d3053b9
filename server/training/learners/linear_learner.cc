#include "server/training/learners/linear_learner.h"

#include <cmath>

#include "server/kernels/sparse.h"
#include "server/model/linear_part.h"
#include "server/text/vocabulary.h"
#include "server/training/learners/dual_solver.h"

namespace scorenet {
namespace {

// The prior variance of a unit-norm row's logit, in each of the two regressions. Unnormalised rows get the
// smaller pair, or long rows would be overconfident.
constexpr std::array<float, 2> kUnitRowVariances = {20, 20};
constexpr std::array<float, 2> kUnevenRowVariances = {10, 5};
// Brings naive Bayes to about the scale of the other models.
constexpr float kBayesScale = 10;
// The stacking weight of each model where there are too few rows to tell.
constexpr std::array<double, 3> kPriorWeights = {0.4, 0.3, 0.2};

// The squares of the ratios, scaled so that the average row has unit length for each output.
Matrix PriorVarianceScales(const Matrix& ratios, std::span<const float> squares) {
  Matrix gains(ratios.rows(), ratios.cols());
  std::vector<double> lengths(ratios.cols(), 1e-12);
  for (size_t input = 0; input < ratios.rows(); ++input) {
    for (size_t k = 0; k < ratios.cols(); ++k) {
      gains[input][k] = ratios[input][k] * ratios[input][k];
      lengths[k] += squares[input] * gains[input][k];
    }
  }
  std::vector<float> scales(lengths.size());
  for (size_t k = 0; k < scales.size(); ++k) scales[k] = static_cast<float>(1 / lengths[k]);
  for (size_t input = 0; input < ratios.rows(); ++input) {
    for (size_t k = 0; k < ratios.cols(); ++k) gains[input][k] *= scales[k];
  }
  return gains;
}

// Thread-safe. The problem must outlive it.
class LinearModelFitter {
 public:
  LinearModelFitter(const LinearProblem& problem, bool wide_is_normalized);

  // The weights of each model, from the labels of these rows alone.
  std::vector<Matrix> Learn(std::span<const uint32_t> rows, Random random, const JobMonitor& monitor) const;

 private:
  Matrix LogRatios(std::span<const uint32_t> rows) const;

  const LinearProblem& problem_;
  std::array<float, 2> variances_;
  // For each input: its inverse document frequency, which its values already hold, and its mean square.
  std::vector<float> idf_;
  std::vector<float> squares_;
};

LinearModelFitter::LinearModelFitter(const LinearProblem& problem, bool wide_is_normalized)
    : problem_(problem),
      variances_(wide_is_normalized ? kUnitRowVariances : kUnevenRowVariances),
      idf_(problem.inputs),
      squares_(problem.inputs) {
  struct Tally {
    uint32_t rows;
    float squares;
  };
  std::vector<Tally> tallies(problem.inputs);
  Array<Entry> storage;
  for (size_t row = 0; row < problem.rows.rows(); ++row) {
    for (const Entry& entry : problem.rows.Unpack(row, storage)) {
      ++tallies[entry.index].rows;
      tallies[entry.index].squares += entry.value * entry.value;
    }
  }
  const auto rows = static_cast<float>(problem.rows.rows());
  for (size_t input = 0; input < problem.inputs; ++input) {
    idf_[input] = Idf(tallies[input].rows, rows);
    squares_[input] = tallies[input].squares / rows;
  }
}

Matrix LinearModelFitter::LogRatios(std::span<const uint32_t> rows) const {
  const Targets& targets = problem_.targets;
  Matrix ratios(problem_.inputs, targets.outputs());
  std::vector<float> counts(problem_.inputs);
  std::vector<double> output_totals(targets.outputs(), 1);
  double total = 2;
  Array<Entry> storage;
  for (const uint32_t row : rows) {
    const std::span<const Entry> entries = problem_.rows.Unpack(row, storage);
    const float weight = targets.weights[row];
    for (const Entry& entry : entries) counts[entry.index] += weight;
    total += weight * static_cast<double>(entries.size());
    for (size_t k = 0; k < targets.outputs(); ++k) {
      if (!targets.HasOutput(row, k)) continue;
      for (const Entry& entry : entries) ratios.data(entry.index)[k] += weight;
      output_totals[k] += weight * static_cast<double>(entries.size());
    }
  }
  // Additive smoothing: two pseudo-counts for each input, split in proportion to the classes' total counts.
  std::vector<float> shares(output_totals.size());
  for (size_t k = 0; k < shares.size(); ++k)
    shares[k] = static_cast<float>(std::min(output_totals[k] / total, 1 - 1e-6));
  for (size_t input = 0; input < problem_.inputs; ++input) {
    for (size_t k = 0; k < shares.size(); ++k) {
      float& cell = ratios[input][k];
      cell = std::log((cell / shares[k] + 2) / (std::max(0.0F, counts[input] - cell) / (1 - shares[k]) + 2)) /
             idf_[input];
    }
  }
  return ratios;
}

std::vector<Matrix> LinearModelFitter::Learn(std::span<const uint32_t> rows, Random random,
                                             const JobMonitor& monitor) const {
  Matrix ratios = LogRatios(rows);
  const Matrix gains = PriorVarianceScales(ratios, squares_);
  Blend(kBayesScale, 0, ratios, ratios);
  std::vector<Matrix> weights;
  weights.push_back(SolveLinear(problem_, rows, variances_[0], nullptr, random, monitor));
  weights.push_back(SolveLinear(problem_, rows, variances_[1], &gains, random, monitor));
  weights.push_back(std::move(ratios));
  return weights;
}

struct FittedLinearModels {
  // Each [wide inputs, outputs], fitted on all the rows.
  std::vector<Matrix> weights;
  // For the rows of the held-out folds, in order.
  std::vector<BaseLogits> held_out;
};

absl::StatusOr<FittedLinearModels> FitLinearModels(const TrainingData& data, Matrix logits,
                                                   const Folds& folds, size_t held_out_folds, uint64_t seed,
                                                   const Resources& resources) {
  ToOneVsRestLogOdds(data.targets.task, logits);
  const LinearProblem problem{data.inputs.wide, data.layout.wide, data.targets, logits};
  const LinearModelFitter learner(problem, data.layout.wide_is_normalized);
  FittedLinearModels fitted;
  for (const double prior : kPriorWeights)
    fitted.held_out.push_back({Matrix(folds.RowsOfFirst(held_out_folds).size(), logits.cols()), prior, 0});
  std::atomic<size_t> done = 0;
  resources.workers.ForEach(held_out_folds + 1, [&](size_t job) {
    const Split split = job == 0 ? Split{AllRows(logits.rows())} : folds.HoldOut(job - 1);
    std::vector<Matrix> weights = learner.Learn(split.training, Random(seed, job), resources.monitor);
    size_t position = job == 0 ? 0 : folds.RowsOfFirst(job - 1).size();
    Array<Entry> storage;
    for (const uint32_t row : split.held_out) {
      for (size_t i = 0; i < weights.size(); ++i)
        GatherRow(problem.rows.Unpack(row, storage), weights[i], fitted.held_out[i].logits.data(position));
      ++position;
    }
    if (job == 0) fitted.weights = std::move(weights);
    resources.monitor.Report(static_cast<double>(++done) / static_cast<double>(held_out_folds + 1));
  });
  RETURN_IF_ERROR(resources.monitor.Check());
  return fitted;
}

void AddScaled(std::span<const float> factors, const Matrix& weights, Matrix& sum) {
  sum.Resize(weights.rows(), weights.cols());
  for (size_t input = 0; input < weights.rows(); ++input) {
    for (size_t k = 0; k < weights.cols(); ++k) sum[input][k] += factors[k] * weights[input][k];
  }
}

PartHandle Merge(std::span<const Matrix> fitted, const LinearPart* inherited, StackingFactors factors) {
  LinearWeights sum;
  for (size_t i = 0; i < fitted.size(); ++i) AddScaled(factors[i], fitted[i], sum.wide);
  if (inherited != nullptr) {
    const LinearWeights& own = inherited->weights();
    AddScaled(factors.back(), own.wide, sum.wide);
    for (const auto matrix : {&Layer::dense, &Layer::sparse, &Layer::bias})
      AddScaled(factors.back(), own.layer.*matrix, sum.layer.*matrix);
  }
  return std::make_shared<LinearPart>(std::move(sum));
}

}  // namespace

absl::StatusOr<Candidate> FitLinearTerms(const TrainingData& data, Matrix logits, const Folds& folds,
                                         size_t held_out_folds, uint64_t seed, const Resources& resources) {
  FittedLinearModels fitted;
  if (data.layout.wide > 0) {
    resources.monitor.Start("training");
    ASSIGN_OR_RETURN(fitted,
                     FitLinearModels(data, std::move(logits), folds, held_out_folds, seed, resources));
  }
  Candidate candidate{"linear terms", std::move(fitted.held_out)};
  const auto inherited = data.start != nullptr ? data.start->Find<LinearPart>() : nullptr;
  if (inherited != nullptr) {
    const Ensemble alone{{inherited}, Calibration::Identity(data.targets.outputs())};
    candidate.bases.push_back(
        {alone.Logits(data.inputs, folds.RowsOfFirst(held_out_folds)), data.start->calibration.slopes[0], 0});
  }
  candidate.make_part = [weights = std::move(fitted.weights), inherited](StackingFactors factors) {
    return Merge(weights, inherited.get(), factors);
  };
  return candidate;
}

}  // namespace scorenet
