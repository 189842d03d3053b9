#include "server/training/wide.h"

#include <cmath>
#include <numeric>

#include "server/features/vocabulary.h"
#include "server/kernels/sparse.h"

namespace scorenet {
namespace {

// The prior variance of the logit of a row of unit length, in each of the two regressions. Where rows differ
// in length, the long ones would be overconfident at the first pair.
constexpr std::array<float, 2> kUnitRowVariances = {20, 20};
constexpr std::array<float, 2> kUnevenRowVariances = {10, 5};
// Brings naive Bayes to about the scale of the other views.
constexpr float kBayesScale = 10;

// The squares of the ratios, scaled so that the average row has unit length for each output.
Matrix GainsOf(const Matrix& ratios, std::span<const float> squares) {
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

}  // namespace

WideLearner::WideLearner(const LinearProblem& problem, bool has_unit_rows)
    : problem_(problem),
      variances_(has_unit_rows ? kUnitRowVariances : kUnevenRowVariances),
      rarities_(problem.inputs),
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
    rarities_[input] = Rarity(tallies[input].rows, rows);
    squares_[input] = tallies[input].squares / rows;
  }
}

Matrix WideLearner::LogRatios(std::span<const uint32_t> rows) const {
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
  // Each input is smoothed by two sightings, shared out like all sightings.
  std::vector<float> shares(output_totals.size());
  for (size_t k = 0; k < shares.size(); ++k)
    shares[k] = static_cast<float>(std::min(output_totals[k] / total, 1 - 1e-6));
  for (size_t input = 0; input < problem_.inputs; ++input) {
    for (size_t k = 0; k < shares.size(); ++k) {
      float& cell = ratios[input][k];
      cell = std::log((cell / shares[k] + 2) / (std::max(0.0F, counts[input] - cell) / (1 - shares[k]) + 2)) /
             rarities_[input];
    }
  }
  return ratios;
}

WideWeights WideLearner::Learn(std::span<const uint32_t> rows, Random random, const Monitor& monitor) const {
  Matrix ratios = LogRatios(rows);
  const Matrix gains = GainsOf(ratios, squares_);
  Blend(kBayesScale, 0, ratios, ratios);
  return {SolveLinear(problem_, rows, variances_[0], nullptr, random, monitor),
          SolveLinear(problem_, rows, variances_[1], &gains, random, monitor), std::move(ratios)};
}

Matrix WideLogits(const PackedRows& rows, std::span<const uint32_t> chosen, const Matrix& weights) {
  Matrix logits(chosen.size(), weights.cols());
  Array<Entry> storage;
  for (size_t i = 0; i < chosen.size(); ++i)
    GatherRow(rows.Unpack(chosen[i], storage), weights, logits.data(i));
  return logits;
}

}  // namespace scorenet
