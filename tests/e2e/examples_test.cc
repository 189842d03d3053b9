#include <cmath>
#include <set>

#include "support/raw_rpc.h"
#include "support/samples.h"
#include "support/test_server.h"

namespace scorenet {
namespace {

// The networks that docs/models.md gives as examples.
class Examples : public testing::Test {
 protected:
  v1::Evaluation Fit(const std::string& settings, const std::function<Rows(size_t, uint64_t)>& make,
                     size_t rows = 2000) {
    TrainOptions options;
    options.settings = Parsed<v1::Settings>(settings);
    options.reset = {"all"};
    options.promotion = v1::ALWAYS;
    info = Must(server->Train("m", make(rows, 1), options)).info();
    return Must(server->Evaluate("m", make(2000, 2))).evaluation();
  }

  TestServer server;
  v1::VersionInfo info;
};

Rows Ring(size_t rows, uint64_t seed) {
  return Points(rows, seed, [](float x, float y) { return x * x + y * y < 1.4 ? "inside" : "outside"; });
}

// p(yes) is the logistic function of 2x - y.
Rows Noisy(size_t rows, uint64_t seed) {
  Dice dice(seed + 100);
  return Points(rows, seed,
                [&](float x, float y) { return dice.Chance(1 / (1 + std::exp(y - 2 * x))) ? "yes" : "no"; });
}

Rows TwoOutcomes(size_t rows, uint64_t seed) {
  Dice dice(seed);
  Rows all;
  for (size_t row = 0; row < rows; ++row) {
    const auto x = static_cast<float>(dice.Normal());
    const auto y = static_cast<float>(dice.Normal());
    std::vector<std::string> labels;
    if (x * y > 0) labels.emplace_back("defaulted");
    if (x > 0.5) labels.emplace_back("repaid early");
    all.AddDense({x, y}).Labels(labels);
  }
  return all;
}

TEST_F(Examples, LinearSvmSeparatesAndGivesCalibratedProbabilities) {
  EXPECT_GT(Fit("hidden {} loss: HINGE", Halves).accuracy(), 0.98);
  EXPECT_EQ(info.training().parameters(), 3);
  EXPECT_LT(Fit("hidden {} loss: HINGE", Noisy).calibration_error(), 0.04);
}

TEST_F(Examples, LogisticRegressionRecoversTheTrueProbabilities) {
  Fit("hidden {}", Noisy, 20'000);
  const Predictions scores =
      Must(server->Predict("m", Rows().AddDense({0, 0}).AddDense({1, 1}).AddDense({-1, 0})));
  EXPECT_NEAR(*scores.probability(0, "yes"), 0.5, 0.02);
  EXPECT_NEAR(*scores.probability(1, "yes"), 0.731, 0.02);
  EXPECT_NEAR(*scores.probability(2, "yes"), 0.119, 0.02);
}

TEST_F(Examples, ThreeReluUnitsSeparateWhatTheLinearSvmCannot) {
  EXPECT_LT(Fit("hidden {} loss: HINGE", Ring).accuracy(), 0.7);
  for (int seed = 0; seed < 20; ++seed) {
    EXPECT_GT(
        Fit("hidden { units: 3 } loss: HINGE optimizer: SGD l2: 0.001 seed: " + std::to_string(seed), Ring)
            .accuracy(),
        0.88)
        << seed;
  }
  EXPECT_EQ(info.training().parameters(), 13);
}

TEST_F(Examples, FourLayersOfSigmoidOrTanhLearnTwoOutputs) {
  for (const std::string activation : {"SIGMOID", "TANH"}) {
    EXPECT_GT(Fit("hidden { units: [16, 16, 8] } activation: " + activation, TwoOutcomes).micro_f1(), 0.95)
        << activation;
    EXPECT_THAT(info.classes(), testing::ElementsAre("defaulted", "repaid early"));
  }
}

TEST_F(Examples, DefaultsLearnOneHotApplicants) {
  const auto applicants = [](size_t rows, uint64_t seed) {
    Dice dice(seed);
    Rows all;
    for (size_t row = 0; row < rows; ++row) {
      const std::array<uint32_t, 3> hot = {static_cast<uint32_t>(dice.Below(3)),
                                           static_cast<uint32_t>(3 + dice.Below(10)),
                                           static_cast<uint32_t>(13 + dice.Below(20))};
      all.AddSparse(hot).Label((hot[0] == 0) == (hot[1] < 7) ? "bad" : "good");
    }
    return all;
  };
  EXPECT_GT(Fit("", applicants).accuracy(), 0.99);
}

TEST_F(Examples, BagsOfWordsCostTheirNonZerosAndNotTheirWidth) {
  for (const uint32_t width : {100'000U, 4'000'000'000U}) {
    const auto bags = [width](size_t rows, uint64_t seed) {
      Dice dice(seed);
      Rows all;
      all.SetWidth(width);
      for (size_t row = 0; row < rows; ++row) {
        std::set<uint32_t> words;
        for (int i = 0; i < 20; ++i) words.insert(dice.Below(width));
        for (int i = 0; i < 3; ++i) words.insert(width - 1 - 2 * dice.Below(50) - row % 2);
        all.AddSparse(std::vector(words.begin(), words.end())).Label(row % 2 == 0 ? "positive" : "negative");
      }
      return all;
    };
    EXPECT_GT(Fit("", bags).accuracy(), 0.98);
    EXPECT_GT(Fit("hidden { units: 8 }", bags).accuracy(), 0.9);
    EXPECT_LT(info.training().parameters(), 400'000);
  }
}

TEST_F(Examples, DefaultsLearnManyClassesFromUnscaledColumns) {
  const auto unscaled = [](size_t rows, uint64_t seed) {
    Dice dice(seed);
    Rows all;
    for (size_t row = 0; row < rows; ++row) {
      const double x = dice.Uniform();
      const double y = dice.Uniform();
      all.AddDense({static_cast<float>(5e8 + 1e7 * x), static_cast<float>(1e-6 * y), 7})
          .Label(std::to_string(static_cast<int>(2 * x) * 3 + static_cast<int>(3 * y)));
    }
    return all;
  };
  EXPECT_GT(Fit("", unscaled).accuracy(), 0.96);
}

TEST_F(Examples, ClassWeightsLeaveProbabilitiesCalibrated) {
  EXPECT_LT(Fit("class_weights { key: 'yes' value: 10 }", Noisy, 4000).calibration_error(), 0.04);
  EXPECT_GT(
      Fit("class_weights { key: 'yes' value: 10 } calibrate: false", Noisy, 4000).classes(1).selection_rate(),
      0.7);
}

TEST_F(Examples, RowWeightsCountAsRepeats) {
  Rows rows;
  for (int row = 0; row < 1000; ++row)
    rows.AddDense({static_cast<float>(row % 5)}).Label(row % 2 == 0 ? "a" : "b").Weight(row % 2 == 0 ? 4 : 1);
  Must(server->Train("m", rows));
  EXPECT_NEAR(ProbabilitiesOf(server->Predict("m", Rows().AddDense({2})))[0], 0.8, 0.03);
}

TEST_F(Examples, EarlyStoppingEndsBeforeTheLastEpochUnlessItIsOff) {
  Fit("hidden { units: 32 } epochs: 300 patience: 3 dropout: 0.2", Noisy);
  EXPECT_LT(info.training().learning_curve_size(), 100);
  Fit("hidden { units: 32 } epochs: 120 patience: 0", Noisy);
  EXPECT_EQ(info.training().learning_curve_size(), 120);
}

TEST(Determinism, TheSameRowsAndSeedGiveTheSameScoresAtAnyThreadCount) {
  const auto scores = [](const char* threads, uint64_t seed) {
    TestServer server({"--threads", threads});
    std::vector<float> all;
    for (const bool is_text : {false, true}) {
      TrainOptions options = is_text ? LabelledBy("sentiment") : LoanOptions();
      options.settings.set_seed(seed);
      const std::string name = is_text ? "reviews" : "loans";
      const Rows rows = is_text ? Reviews(3000, 1) : Loans(3000, 1);
      Must(server->Train(name, rows, options));
      std::ranges::copy(ProbabilitiesOf(server->Predict(name, rows)), std::back_inserter(all));
    }
    return all;
  };
  const std::vector<float> on_one = scores("1", 0);
  EXPECT_TRUE(on_one == scores("5", 0));
  EXPECT_FALSE(on_one == scores("1", 1));
}

}  // namespace
}  // namespace scorenet
