#include <gmock/gmock.h>

#include "server/model/tree_part.h"
#include "server/training/boosting/booster.h"
#include "server/training/boosting/early_stopping.h"
#include "server/training/boosting/tree_columns.h"
#include "server/training/stacking/folds.h"
#include "server/trees/binning.h"
#include "server/trees/merge.h"

namespace scorenet {
namespace {

// Three classes by a rule on two columns, of which the second is often missing.
class Boosting : public testing::Test {
 protected:
  static constexpr size_t kRows = 500;

  Boosting() {
    Random random(1);
    for (size_t row = 0; row < kRows; ++row) {
      const float x = inputs.dense[row][0] = random.Signed();
      const float y = inputs.dense[row][1] = row % 4 == 0 ? NAN : random.Signed();
      targets.labels.push_back(std::isnan(y) ? 2 : static_cast<uint32_t>(x * y > 0));
    }
    inputs.sparse.AddEmptyRows(kRows);
    const std::vector<uint32_t> all = AllRows(kRows);
    Booster booster(BinColumns(inputs.dense), targets, {all.begin(), all.begin() + 400},
                    {all.begin() + 400, all.end()}, {}, Random(0));
    for (int round = 0; round < 30; ++round) booster.RunRound();
    boosted = booster.logits();
    forest = booster.Finish(30).forest;
    forest.set_reads_dense(true);
    for (const uint32_t source : {0, 1}) forest.add_sources(source);
  }

  Matrix LogitsOf(const stored::Forest& own) const {
    Matrix logits(kRows, 3);
    TreePredictor(own, 3).AddLogits(inputs, logits);
    return logits;
  }

  EncodedRows inputs{.dense = Matrix(kRows, 2)};
  Targets targets{.task = Task::kMulticlass, .classes = 3, .weights = std::vector<float>(kRows, 1)};
  Matrix boosted;
  stored::Forest forest;
};

TEST_F(Boosting, StoredTreesGiveTheLogitsOfTrainingAndLearnTheRule) {
  const Matrix logits = LogitsOf(forest);
  size_t right = 0;
  for (size_t row = 0; row < kRows; ++row) {
    for (size_t k = 0; k < 3; ++k) ASSERT_NEAR(logits[row][k], boosted[row][k], 1e-4) << row;
    if (row >= 400 && logits[row][targets.labels[row]] == std::ranges::max(logits[row])) ++right;
  }
  EXPECT_GE(right, 90);
}

TEST_F(Boosting, MergedForestsAddUp) {
  stored::Forest merged = ColumnsOnly(forest);
  AppendTrees(forest, std::array{1.0F, 2.0F, 0.0F}, merged);
  AppendTrees(forest, std::array{1.0F, 1.0F, 1.0F}, merged);
  const Matrix logits = LogitsOf(merged);
  EXPECT_NEAR(logits[7][1], 3 * boosted[7][1], 1e-4);
  EXPECT_NEAR(logits[7][2], boosted[7][2], 1e-4);
}

TEST_F(Boosting, EveryIndexAndDepthOfAnImportedForestIsChecked) {
  const auto is_consistent = [this](const std::function<void(stored::Forest&)>& damage) {
    stored::Forest damaged = forest;
    damage(damaged);
    return IsConsistent(damaged, {.dense = 2}, 2, 3);
  };
  const auto chain = [](uint32_t depth) {
    return [depth](stored::Forest& own) {
      own.add_sizes(2 * depth + 1);
      for (uint32_t node = 0; node <= 2 * depth; ++node) {
        own.add_lefts(node % 2 == 0 && node < 2 * depth ? node + 1 : 0);
        own.add_features(0);
        own.add_thresholds(0);
        for (int k = 0; k < 3; ++k) own.add_values(0);
      }
    };
  };
  EXPECT_TRUE(is_consistent(chain(kMaxTreeDepth)));
  EXPECT_FALSE(is_consistent(chain(kMaxTreeDepth + 1)));
  EXPECT_FALSE(is_consistent([](auto& own) { own.set_lefts(2, 1); }));
  EXPECT_FALSE(is_consistent([](auto& own) { own.set_lefts(1, own.sizes(1) - 1); }));
  EXPECT_FALSE(is_consistent([](auto& own) { own.set_features(1, 4); }));
  EXPECT_FALSE(is_consistent([](auto& own) { own.set_thresholds(1, NAN); }));
  EXPECT_FALSE(is_consistent([](auto& own) { own.set_sources(1, 2); }));
  EXPECT_FALSE(is_consistent([](auto& own) { own.add_sizes(0); }));
  EXPECT_FALSE(is_consistent([](auto& own) { own.mutable_values()->RemoveLast(); }));
  EXPECT_FALSE(is_consistent([](auto& own) { own.add_tables()->set_width(1); }));
  EXPECT_FALSE(is_consistent([](auto& own) { own.add_ratios(0), own.add_ratios(1); }));
}

TEST(CodeTable, NoTrainingRowSeesItsOwnLabel) {
  Matrix values(100, 1);
  Targets targets{.classes = 2, .weights = std::vector<float>(100, 1)};
  for (uint32_t row = 0; row < 100; ++row) {
    values[row][0] = static_cast<float>(row);
    targets.labels.push_back(row % 2);
  }
  Matrix encoded(100, 2);
  const stored::CodeTable table = FitCodeTable(values, 0, targets, AllRows(100), 0, encoded);
  for (size_t row = 0; row < 100; ++row) EXPECT_THAT(encoded[row], testing::ElementsAre(0, 0.5F));
  EXPECT_FLOAT_EQ(table.values(3), 3.5F / 6);
}

TEST(EarlyStopping, KeepsTheBestRoundOrIfRowsRecurTheLastHarmlessOne) {
  for (const bool rows_recur : {false, true}) {
    EarlyStopping stopping(rows_recur);
    for (const double loss : {1.0, 0.9, 0.901, 0.902, 0.902, 0.91, 0.92, 0.5}) {
      if (!stopping.finished()) stopping.Record(1, loss);
    }
    EXPECT_EQ(stopping.chosen().rounds, rows_recur ? 50 : 20);
  }
}

}  // namespace
}  // namespace scorenet
