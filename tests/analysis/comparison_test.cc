#include "server/analysis/comparison.h"

#include <gtest/gtest.h>

#include <numeric>
#include <random>

namespace scorenet {
namespace {

// Two synthetic models, each of which sees the true log-odds through noise of its own.
v1::Comparison CompareOnSample(size_t rows, std::mt19937_64& random) {
  std::normal_distribution<float> normal;
  Targets targets{.classes = 2, .weights = std::vector<float>(rows, 1)};
  std::array<std::vector<float>, 2> probabilities;
  const auto logistic = [](float logit) { return 1 / (1 + std::exp(-logit)); };
  for (size_t row = 0; row < rows; ++row) {
    const float logit = 1.5F * normal(random) - 1;
    targets.labels.push_back(std::bernoulli_distribution(logistic(logit))(random) ? 1 : 0);
    for (const size_t model : {0, 1}) {
      // Rounding makes ties.
      const float p = logistic(std::round(4 * (logit + (model == 0 ? 0.5F : 0.8F) * normal(random))) / 4);
      probabilities[model].insert(probabilities[model].end(), {1 - p, p});
    }
  }
  std::vector<uint32_t> all(rows);
  std::iota(all.begin(), all.end(), 0);
  return Compare({targets, probabilities[0], all}, {}, {targets, probabilities[1], all}, {});
}

TEST(Comparison, IntervalsCoverTheTrueDifferenceAbout95PercentOfTheTime) {
  std::mt19937_64 random(1);
  const v1::Comparison truth = CompareOnSample(1'000'000, random);
  EXPECT_LT(truth.log_loss().high(), 0);
  EXPECT_GT(truth.roc_auc().low(), 0);
  constexpr int kTrials = 2'000;
  std::array<int, 3> covered{};
  for (int trial = 0; trial < kTrials; ++trial) {
    const v1::Comparison sample = CompareOnSample(500, random);
    for (size_t i = 0; const auto measure :
                       {&v1::Comparison::log_loss, &v1::Comparison::accuracy, &v1::Comparison::roc_auc}) {
      const double value = (truth.*measure)().value();
      covered[i++] += (sample.*measure)().low() <= value && value <= (sample.*measure)().high() ? 1 : 0;
    }
  }
  // Three standard errors of a share of 2,000.
  for (const int count : covered) EXPECT_NEAR(static_cast<double>(count) / kTrials, 0.95, 0.015);
  std::cout << "covered of " << kTrials << ": " << covered[0] << ", " << covered[1] << ", " << covered[2]
            << "\n";
}

}  // namespace
}  // namespace scorenet
