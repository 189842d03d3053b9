#include "server/training/boosting/ratios.h"

#include <Eigen/Core>
#include <map>
#include <numeric>
#include <set>

#include "server/trees/binning.h"
#include "server/trees/columns.h"

namespace scorenet {
namespace {

using Pair = std::array<uint32_t, 2>;

constexpr size_t kSampledRows = 6'000;
constexpr size_t kMaxAmounts = 200;
constexpr size_t kPartners = 3;
constexpr size_t kMaxRatios = 24;
constexpr size_t kBands = 24;
// By chance, about one ratio in 3,000 gets this far.
constexpr double kMinScore = 4.5;

// For each column, those with the highest rank correlations.
std::set<Pair> CorrelatedPairs(const Matrix& values) {
  const BinnedRows binned = BinColumns(values);
  const auto columns = static_cast<Eigen::Index>(values.cols());
  const auto rows = static_cast<Eigen::Index>(std::min<size_t>(values.rows(), 2'000));
  Eigen::MatrixXf ranks =
      Eigen::Map<const Eigen::Matrix<uint8_t, Eigen::Dynamic, Eigen::Dynamic>>(binned[0], columns, rows)
          .cast<float>();
  ranks.colwise() -= ranks.rowwise().mean().eval();
  ranks.array().colwise() /= (ranks.rowwise().norm().array() + 1e-6F).eval();
  const Eigen::MatrixXf correlations = (ranks * ranks.transpose()).cwiseAbs();
  std::set<Pair> pairs;
  for (uint32_t column = 0; column < values.cols(); ++column) {
    std::vector<uint32_t> others(values.cols());
    std::ranges::iota(others, 0);
    std::erase(others, column);
    std::ranges::stable_sort(others, std::greater(),
                             [&](uint32_t other) { return correlations(column, other); });
    for (const uint32_t other : std::span(others).first(std::min(kPartners, others.size())))
      pairs.insert({std::min(column, other), std::max(column, other)});
  }
  return pairs;
}

// A chi-squared test of the errors in bands of one column, as a z-score; for the output where it is highest.
double Dependence(const BinnedRows& binned, size_t column, const Matrix& errors, const Matrix& variances) {
  const size_t bins = binned.cuts[column].size() + 2;
  std::array<uint8_t, 256> band_of{};
  for (size_t bin = 0; bin < bins; ++bin) band_of[bin] = bin * kBands / bins;
  double highest = 0;
  for (size_t k = 0; k < errors.rows(); ++k) {
    std::array<std::pair<float, float>, kBands> bands{};
    for (size_t row = 0; row < errors.cols(); ++row) {
      auto& [error, variance] = bands[band_of[binned[row][column]]];
      error += errors[k][row];
      variance += variances[k][row];
    }
    double statistic = 0;
    for (const auto& [error, variance] : bands) statistic += error * error / (variance + 1);
    highest = std::max(highest, (statistic - kBands) / std::sqrt(2.0 * kBands));
  }
  return highest;
}

}  // namespace

std::vector<Pair> ChooseRatios(const Matrix& values, std::span<const uint32_t> amounts,
                               const Targets& targets, const Matrix& probabilities) {
  if (amounts.size() < 2) return {};
  amounts = amounts.first(std::min(amounts.size(), kMaxAmounts));
  const size_t rows = std::min(values.rows(), kSampledRows);
  Matrix sample(rows, amounts.size());
  // [outputs, rows]
  Matrix errors(std::min<size_t>(targets.outputs(), 8), rows);
  Matrix variances = errors;
  for (size_t i = 0; i < rows; ++i) {
    const size_t row = i * values.rows() / rows;
    for (size_t j = 0; j < amounts.size(); ++j) sample[i][j] = values[row][amounts[j]];
    for (size_t k = 0; k < errors.rows(); ++k) {
      errors[k][i] = static_cast<float>(targets.HasOutput(row, k)) - probabilities[row][k];
      variances[k][i] = probabilities[row][k] * (1 - probabilities[row][k]);
    }
  }
  const std::set<Pair> pairs = CorrelatedPairs(sample);
  Matrix ratios(rows, pairs.size());
  for (size_t row = 0; row < rows; ++row)
    std::ranges::transform(pairs, ratios.data(row),
                           [&](Pair pair) { return RatioOf(sample[row][pair[0]], sample[row][pair[1]]); });
  const BinnedRows binned = BinColumns(ratios);
  std::multimap<double, Pair, std::greater<>> by_score;
  for (size_t i = 0; const Pair pair : pairs)
    by_score.emplace(Dependence(binned, i++, errors, variances), Pair{amounts[pair[0]], amounts[pair[1]]});
  std::vector<Pair> chosen;
  for (const auto& [score, pair] : by_score) {
    if (score > kMinScore && chosen.size() < std::min(kMaxRatios, amounts.size())) chosen.push_back(pair);
  }
  return chosen;
}

}  // namespace scorenet
