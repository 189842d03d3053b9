#include "server/model/decision.h"

#include <gmock/gmock.h>

#include "server/model/log_odds.h"

namespace scorenet {
namespace {

TEST(Decision, AThresholdOverridesTheLikeliestClass) {
  const std::array probabilities = {0.3F, 0.5F, 0.2F};
  stored::Decision decision;
  EXPECT_EQ(ChooseClass(decision, probabilities), 1);
  decision.set_positive(2);
  decision.set_threshold(0.2);
  EXPECT_EQ(ChooseClass(decision, probabilities), 2);
  decision.set_positive(1);
  decision.set_threshold(0.6);
  EXPECT_EQ(ChooseClass(decision, probabilities), 0);
}

TEST(Decision, EachClassHasItsOwnThresholdUnlessOneIsSetForAll) {
  stored::Decision decision;
  EXPECT_FALSE(IsChosen(decision, 0, 0.3F));
  decision.add_class_thresholds(0.2F);
  decision.add_class_thresholds(0.4F);
  EXPECT_TRUE(IsChosen(decision, 0, 0.3F));
  EXPECT_FALSE(IsChosen(decision, 1, 0.3F));
  decision.set_threshold(0.5);
  EXPECT_FALSE(IsChosen(decision, 0, 0.3F));
}

TEST(Decision, PointsRiseByTheStepWhenTheOddsDouble) {
  stored::Decision decision;
  decision.set_positive(0);
  decision.mutable_scorecard()->set_base_score(600);
  decision.mutable_scorecard()->set_base_odds(4);
  decision.mutable_scorecard()->set_points_to_double(20);
  EXPECT_NEAR(PointsOf(decision, std::array{0.2F, 0.8F}), 600, 1e-3);
  EXPECT_NEAR(PointsOf(decision, std::array{1 / 9.0F, 8 / 9.0F}), 620, 1e-3);
}

TEST(LogOdds, TheWeightedChangeOfTheLogitsIsTheChangeOfOneClass) {
  const std::array from = {0.0F, 0.0F, 0.0F};
  const std::array to = {2.0F, -1.0F, 3.0F};
  std::array<float, 3> weights{};
  const LogOddsChange change = ChangeOfLogOdds(Task::kMulticlass, 0, from, to, weights);
  EXPECT_NEAR(change.from, std::log(0.5), 1e-6);
  EXPECT_NEAR(change.to, 2 - std::log(std::exp(-1) + std::exp(3)), 1e-6);
  EXPECT_NEAR(2 * weights[0] - weights[1] + 3 * weights[2], change.to - change.from, 1e-5);
}

}  // namespace
}  // namespace scorenet
