#include <gmock/gmock.h>

#include <set>

#include "server/training/learners/dual_solver.h"
#include "server/training/stacking/folds.h"
#include "server/training/stacking/stacking.h"

namespace scorenet {
namespace {

Targets BinaryTargets(size_t rows, const std::function<bool(size_t)>& is_positive) {
  Targets targets{.classes = 2, .weights = std::vector<float>(rows, 1)};
  for (size_t row = 0; row < rows; ++row) targets.labels.push_back(is_positive(row) ? 1 : 0);
  return targets;
}

TEST(Folds, EachHasItsShareOfARareClass) {
  const Targets targets = BinaryTargets(200, [](size_t row) { return row < 10; });
  const Folds folds(targets, 5, 1);
  for (size_t fold = 0; fold < 5; ++fold) {
    const Split split = folds.HoldOut(fold);
    EXPECT_EQ(split.held_out.size(), 40);
    EXPECT_EQ(std::ranges::count_if(split.held_out, [](uint32_t row) { return row < 10; }), 2);
  }
  EXPECT_THAT(folds.RowsOfFirst(5), testing::UnorderedElementsAreArray(AllRows(200)));
}

TEST(Folds, NoGroupIsOnBothSides) {
  Targets targets = BinaryTargets(200, [](size_t row) { return row % 3 == 0; });
  for (uint32_t row = 0; row < 200; ++row) targets.groups.push_back(row % 23);
  const Split split = Folds(targets, 5, 1).HoldOut(2);
  std::set<uint32_t> held_out;
  for (const uint32_t row : split.held_out) held_out.insert(targets.groups[row]);
  EXPECT_GE(held_out.size(), 3);
  for (const uint32_t row : split.training) EXPECT_FALSE(held_out.contains(targets.groups[row]));
}

TEST(Stacking, RecoversTheTrueWeightAndShiftAndGivesAReversedModelNone) {
  constexpr size_t kRows = 20'000;
  Random random(1);
  std::vector<BaseLogits> bases = {{Matrix(kRows, 1), 1, kMinSlope}, {Matrix(kRows, 1), 0.5, 0}};
  const Targets targets = BinaryTargets(kRows, [&](size_t row) {
    const float logit = bases[0].logits[row][0] = 6 * random.Signed();
    const bool is_positive = (random.Signed() + 1) / 2 < 1 / (1 + std::exp(-(0.5F * logit - 1)));
    bases[1].logits[row][0] = random.Signed() - (is_positive ? 0.2F : 0);
    return is_positive;
  });
  const StackingWeights stack = FitStacking(bases, targets, AllRows(kRows));
  EXPECT_NEAR(stack.weights[0][0], 0.5, 0.03);
  EXPECT_NEAR(stack.shifts[0], -1, 0.06);
  EXPECT_EQ(stack.weights[1][0], 0);
  EXPECT_EQ(FitStacking(bases, targets, {}).weights[1][0], 0.5F);
}

TEST(DualSolver, FindsTheMostProbableWeightsOnTopOfTheOffsets) {
  // Three in four rows with input 0 are positive, and one in four with input 1.
  const Targets targets = BinaryTargets(200, [](size_t row) { return (row / 2 % 4 == 0) == (row % 2 == 1); });
  PackedRows rows;
  Matrix offsets(200, 1);
  for (uint32_t row = 0; row < 200; ++row) {
    rows.AddRow(std::array{Entry{row % 2, 1}});
    offsets[row][0] = 0.5F;
  }
  const Matrix weights =
      SolveLinear({rows, 2, targets, offsets}, AllRows(200), 0.1F, nullptr, Random(0), JobMonitor());
  // The roots of weight = variance * rows * (rate - sigmoid(offset + weight)).
  EXPECT_NEAR(weights[0][0], 0.40, 0.1);
  EXPECT_NEAR(weights[1][0], -1.08, 0.1);
}

}  // namespace
}  // namespace scorenet
