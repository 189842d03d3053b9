#include <gtest/gtest.h>

#include <cmath>

#include "network/problem.h"

namespace scorenet {
namespace {

using Case = std::tuple<Activation, Loss, Task>;

class Gradient : public testing::TestWithParam<Case> {};

INSTANTIATE_TEST_SUITE_P(
    All, Gradient,
    testing::Combine(testing::Values(Activation::kRelu, Activation::kSigmoid, Activation::kTanh),
                     testing::Values(Loss::kCrossEntropy, Loss::kHinge),
                     testing::Values(Task::kBinary, Task::kMulticlass, Task::kMultilabel)));

void CheckEveryWeight(Problem problem, Loss loss, DropoutMask dropout) {
  NetworkPass pass;
  Network gradient = ZerosLike(problem.network);
  ToGradient(loss, problem.targets, problem.rows, pass.Forward(problem.network, problem.inputs, dropout));
  pass.Backward(problem.network, problem.inputs, gradient);
  const auto loss_at = [&](float& weight, float step) {
    const float saved = std::exchange(weight, weight + step);
    const double total = TotalLoss(loss, problem.targets, problem.rows,
                                   pass.Forward(problem.network, problem.inputs, dropout));
    weight = saved;
    return total / Problem::kRows;
  };
  size_t checked = 0;
  size_t kinks = 0;
  double largest = 0;
  const auto check = [&](float& weight, float slope) {
    constexpr float kStep = 0.002F;
    const double above = loss_at(weight, kStep);
    const double below = loss_at(weight, -kStep);
    // Where a ReLU or the hinge bends within the step, there is no slope to compare.
    if (std::abs(above + below - 2 * loss_at(weight, 0)) > 2e-3 * kStep) {
      ++kinks;
      return;
    }
    ++checked;
    largest = std::max<double>(largest, std::abs(slope));
    EXPECT_NEAR(slope, (above - below) / (2 * kStep), 1.5e-3);
  };
  ForEachMatrix(
      [&](Matrix& weights, const Matrix& slopes) {
        for (size_t i = 0; i < weights.rows() * weights.cols(); ++i)
          check(weights[i / weights.cols()][i % weights.cols()],
                slopes[i / weights.cols()][i % weights.cols()]);
      },
      problem.network, gradient);
  EXPECT_LT(4 * kinks, checked);
  EXPECT_GT(largest, 0.05);
}

TEST_P(Gradient, MatchesFiniteDifferencesInEveryLayer) {
  const auto [activation, loss, task] = GetParam();
  CheckEveryWeight({{{}, activation}, task}, loss, {});
  CheckEveryWeight({{{6, 5}, activation}, task}, loss, {});
  CheckEveryWeight({{{4, 1, 3}, activation}, task}, loss, {});
  CheckEveryWeight({{{17, 3}, activation, true}, task}, loss, {0.7F, 5});
}

}  // namespace
}  // namespace scorenet
