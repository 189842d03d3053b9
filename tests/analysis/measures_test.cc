#include "server/analysis/measures.h"

#include <gmock/gmock.h>

#include "server/analysis/leaks.h"
#include "server/analysis/skill.h"
#include "server/encoding/bins.h"
#include "server/training/stacking/folds.h"

namespace scorenet {
namespace {

// Two-class rows, each with a label, a probability of class 1 and a weight.
struct BinaryRows {
  explicit BinaryRows(const std::vector<std::tuple<uint32_t, float, float>>& list)
      : rows(AllRows(list.size())) {
    for (const auto& [label, probability, weight] : list) {
      targets.labels.push_back(label);
      targets.weights.push_back(weight);
      probabilities.insert(probabilities.end(), {1 - probability, probability});
    }
  }
  ScoredRows scored() const { return {targets, probabilities, rows}; }
  v1::Evaluation Measured() const { return Measure(scored(), {{"no", "yes"}}, {}, Detail::kMeasuresOnly); }

  Targets targets{.classes = 2};
  std::vector<float> probabilities;
  std::vector<uint32_t> rows;
};

TEST(Measures, MatchAWorkedExampleWithATie) {
  const v1::Evaluation measured = BinaryRows({{1, 0.9, 1}, {1, 0.4, 1}, {0, 0.4, 1}, {0, 0.2, 1}}).Measured();
  EXPECT_DOUBLE_EQ(measured.roc_auc(), 3.5 / 4);
  EXPECT_DOUBLE_EQ(measured.accuracy(), 0.75);
  EXPECT_NEAR(measured.log_loss(), -std::log(0.9 * 0.4 * 0.6 * 0.8) / 4, 1e-6);
}

TEST(Measures, AWeightCountsAsThatManyRows) {
  const v1::Evaluation weighted = BinaryRows({{1, 0.9, 1}, {1, 0.3, 2}, {0, 0.6, 1}}).Measured();
  const v1::Evaluation repeated = BinaryRows({{1, 0.9, 1}, {1, 0.3, 1}, {1, 0.3, 1}, {0, 0.6, 1}}).Measured();
  EXPECT_DOUBLE_EQ(weighted.roc_auc(), 1.0 / 3);
  EXPECT_NEAR(weighted.log_loss(), repeated.log_loss(), 1e-9);
}

TEST(Skill, IsZeroForTheBaseRateAndOneForCertainty) {
  const BinaryRows blind({{1, 0.25, 1}, {0, 0.25, 1}, {0, 0.25, 1}, {0, 0.25, 1}});
  const BinaryRows certain({{1, 1, 1}, {0, 0, 1}, {0, 0, 1}, {0, 0, 1}});
  EXPECT_NEAR(MeasureSkill(blind.scored()).value, 0, 1e-6);
  EXPECT_NEAR(MeasureSkill(certain.scored()).value, 1, 1e-6);
  EXPECT_NEAR(CompareLosses(blind.scored(), certain.scored()).excess.value, blind.Measured().log_loss(),
              1e-6);
}

TEST(Leaks, OnlyAFieldThatAloneGivesTheLabelIsOne) {
  Targets targets{.classes = 2, .weights = std::vector<float>(600, 1)};
  std::vector<uint8_t> bins;
  for (uint32_t row = 0; row < 600; ++row) {
    targets.labels.push_back(row % 2);
    // Noise, a leak, and a field that is wrong for every fifth row.
    bins.insert(bins.end(), {Bin::Ordinary(row % 7), Bin::Ordinary(row % 2),
                             Bin::Ordinary((row + (row % 5 == 0 ? 1 : 0)) % 2)});
  }
  EXPECT_THAT(FindLeaks(bins, 3, targets), testing::ElementsAre(1));
}

}  // namespace
}  // namespace scorenet
