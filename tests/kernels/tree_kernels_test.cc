#include <gmock/gmock.h>
#include <hwy/targets.h>

#include <numeric>

#include "server/base/random.h"
#include "server/kernels/boosting.h"

namespace scorenet {
namespace {

class TreeKernels : public testing::TestWithParam<int64_t> {
 protected:
  void SetUp() override { hwy::SetSupportedTargetsForTest(GetParam()); }
  void TearDown() override { hwy::SetSupportedTargetsForTest(0); }

  // The gain of one split, or 0 if a side has too few rows.
  double GainOf(const TreeSplit& split, std::span<const uint32_t> rows) const {
    std::array<std::array<double, 4>, 3> sums{};
    for (const uint32_t row : rows) {
      const uint8_t bin = data[row][split.column];
      const GradientSums& own = gradients[row];
      for (const size_t side :
           {size_t{(bin == 0 ? split.missing_goes_right : bin > split.bin) ? 1U : 0U}, size_t{2}})
        std::ranges::transform(sums[side],
                               std::array{own.rows, own.hessian, own.gradients[0], own.gradients[1]},
                               sums[side].begin(), std::plus());
    }
    const auto score = [&](size_t side) {
      return (sums[side][2] * sums[side][2] + sums[side][3] * sums[side][3]) / (sums[side][1] + rules.l2);
    };
    return std::min(sums[0][0], sums[1][0]) < rules.min_leaf_rows ? 0 : score(0) + score(1) - score(2);
  }

  Random random{1};
  BinnedRows data;
  std::vector<GradientSums> gradients;
  SplitRules rules{.l2 = 0.5F, .min_leaf_rows = 3};
};

TEST_P(TreeKernels, FindsTheSplitThatTryingEveryOneFinds) {
  for (int round = 0; round < 60; ++round) {
    std::vector<uint32_t> rows(1 + random.Below(round % 2 == 0 ? 30 : 600));
    std::vector<uint32_t> columns(1 + round % 7);
    std::ranges::iota(rows, 0);
    std::ranges::iota(columns, 0);
    data = {};
    gradients.clear();
    while (data.columns() < columns.size())
      data.cuts.emplace_back(std::array<size_t, 4>{0, 1, 20, 253}[random.Below(4)]);
    while (gradients.size() < rows.size()) {
      gradients.push_back({1, 1 + random.Signed(), {random.Signed(), random.Signed()}});
      for (const auto& cuts : data.cuts)
        data.bins.push_back(round % 3 > 0 && random.Below(5) == 0 ? 0 : 1 + random.Below(cuts.size() + 1));
    }
    double best = 0;
    for (const uint32_t column : columns) {
      for (size_t i = 0; i < 2 * (data.cuts[column].size() + 2); ++i)
        best = std::max(best, GainOf({0, column, static_cast<uint8_t>(i / 2), i % 2 == 1}, rows));
    }
    rules.cut_seed.reset();
    const TreeSplit found = FindBestSplit(data, rows, columns, gradients.data(), rules);
    EXPECT_NEAR(found.gain, best, 1e-3) << round;
    EXPECT_NEAR(found.gain > 0 ? GainOf(found, rows) : 0, best, 1e-3) << round;
    rules.cut_seed = round;
    const TreeSplit drawn = FindBestSplit(data, rows, columns, gradients.data(), rules);
    EXPECT_NEAR(drawn.gain > 0 ? GainOf(drawn, rows) : 0, drawn.gain, 1e-3) << round;
  }
}

TEST_P(TreeKernels, GradientsAndStepsAreThoseOfAPlainLoop) {
  const std::vector<float> weights = {2, 0.5F};
  const std::vector<uint32_t> rows = {0, 1};
  for (const size_t outputs : {1, 3, 19}) {
    Matrix probabilities(2, outputs);
    Matrix answers(2, outputs);
    Matrix sketch(2, outputs);
    Matrix step(1, outputs);
    Matrix logits(2, outputs);
    for (size_t k = 0; k < outputs; ++k) probabilities[0][k] = probabilities[1][k] = 0.2F, sketch[0][k] = 1;
    answers[0][outputs - 1] = 1;
    gradients.resize(2);
    SketchGradients(probabilities, answers, weights, sketch, gradients.data());
    EXPECT_NEAR(gradients[0].hessian, 2 * 0.16 * outputs, 1e-5);
    EXPECT_NEAR(gradients[0].gradients[0], 2 * (1 - 0.2 * outputs), 1e-5);
    EXPECT_EQ(gradients[1].gradients[1], 0);
    NewtonStep(probabilities, answers, weights, rows, 0.1F, 1, step.data());
    AddToRows(step.data(), std::span(rows).last(1), logits);
    EXPECT_NEAR(logits[1][outputs - 1], 0.1 * (2 * 0.8 - 0.5 * 0.2) / (2.5 * 0.16 + 1), 1e-6);
    EXPECT_EQ(logits[0][outputs - 1], 0);
  }
}

INSTANTIATE_TEST_SUITE_P(Targets, TreeKernels, testing::ValuesIn(hwy::SupportedAndGeneratedTargets()),
                         [](const auto& target) { return hwy::TargetName(target.param); });

}  // namespace
}  // namespace scorenet
