#include <cmath>

#include "support/raw_rpc.h"
#include "support/samples.h"
#include "support/test_server.h"

namespace scorenet {
namespace {

class Lending : public testing::Test {
 protected:
  v1::VersionInfo Train(const Rows& rows, const std::string& settings) {
    TrainOptions options;
    options.settings = Parsed<v1::Settings>(settings);
    options.reset = {"all"};
    options.promotion = v1::ALWAYS;
    return Must(server->Train("m", rows, options)).info();
  }

  v1::Explanation Explain(const Record& record) {
    return *Must(server->Predict("m", Rows().AddRecord(record), {.explain = true})).explanation(0);
  }

  void ExpectContributionsToAddUp(const Rows& rows) {
    const Predictions scores = Must(server->Predict("m", rows, {.explain = true}));
    EXPECT_TRUE(ProbabilitiesOf(scores) == ProbabilitiesOf(server->Predict("m", rows)));
    for (size_t row = 0; row < scores.size(); ++row) {
      const v1::Explanation& explanation = *scores.explanation(row);
      double sum = explanation.baseline();
      for (const v1::Contribution& part : explanation.contributions()) sum += part.value();
      ASSERT_NEAR(sum, explanation.logit(), 1e-3);
      ASSERT_NEAR(1 / (1 + std::exp(-sum)), *scores.probability(row, explanation.class_name()), 1e-4);
    }
  }

  // For random applicants, along a fine sweep that runs past both ends.
  void ExpectMonotone(uint64_t seed) {
    Dice dice(seed);
    for (const Record& record : LoanRecords(10, seed)) {
      Rows sweep;
      for (int step = 0; step < 600; ++step)
        sweep.AddRecord(With(record, "income", 500 * (step + dice.Uniform())));
      for (const char* grade : {"E", "D", "C", "B", "A"})
        sweep.AddRecord(With(With(record, "income", 1e9), "grade", grade));
      const std::vector<float> scores = ProbabilitiesOf(server->Predict("m", sweep));
      for (size_t row = 1; row < sweep.size(); ++row) {
        ASSERT_TRUE(row == 600 || scores[2 * row] <= scores[2 * row - 2]) << row;
      }
    }
  }

  static constexpr const char* kLoans = "label: 'status' positive: 'bad' ";
  TestServer server;
  Record applicant = LoanRecords(1, 2)[0];
};

TEST_F(Lending, ContributionsAddUpToTheServedLogitForEveryKindOfModel) {
  for (const char* settings : {"", "hidden {}", "hidden { units: [9, 5] } activation: TANH",
                               "hidden { units: 6 } activation: SIGMOID loss: HINGE"}) {
    Train(Loans(600, 1), kLoans + std::string(settings));
    ExpectContributionsToAddUp(Loans(2500, 2));
  }
  Train(Loans(600, 1), "label: 'home'");
  ExpectContributionsToAddUp(Loans(100, 2));
  for (const char* settings : {"", "hidden { units: 8 }", "label_separator: '|'"}) {
    Train(Reviews(500, 1), "label: 'sentiment' " + std::string(settings));
    ExpectContributionsToAddUp(Reviews(100, 2).AddRecord({{"text", ""}}).AddRecord({{"text", "?!"}}));
  }
  Train(Halves(300), "");
  ExpectContributionsToAddUp(Halves(100, 2));
  Must(server->Update("m", Halves(30, 3)));
  ExpectContributionsToAddUp(Halves(100, 2));
}

TEST_F(Lending, ReasonsFindThePlantedCauseAndSayWhatKindOfValueItWas) {
  const v1::VersionInfo info = Train(Loans(6000, 1), kLoans);
  EXPECT_GT(FieldOf(info, "income").importance(), 5 * FieldOf(info, "age").importance());
  for (const auto& [field, value] : {std::pair{"late_payments", "0"},
                                     {"debt_ratio", "20%"},
                                     {"home", "own"},
                                     {"grade", "A"},
                                     {"employed", "yes"}})
    applicant = With(applicant, field, value);
  const v1::Reason poor = Explain(With(applicant, "income", "$15,000")).reasons(0);
  EXPECT_EQ(poor.field(), "income");
  EXPECT_EQ(poor.value(), "$15,000");
  EXPECT_EQ(Explain(With(applicant, "income", nullptr)).reasons(0).kind(), v1::Reason::MISSING);
  EXPECT_EQ(Explain(With(With(applicant, "income", 90'000), "late_payments", 4)).reasons(0).field(),
            "late_payments");
}

TEST_F(Lending, ReasonsForTextAreItsWords) {
  Train(Reviews(3000, 1), "label: 'sentiment' positive: 'negative'");
  EXPECT_EQ(Explain({{"text", "It was a gift. The kettle was AWFUL."}}).reasons(0).value(), "awful");
}

TEST_F(Lending, ConstraintsHoldAgainstTheDataAndAfterUpdates) {
  const std::string constraints =
      "decreasing: 'income' increasing: 'grade' orders { key: 'grade' value { values: ['A', 'B', 'C', 'D', "
      "'E'] } } ";
  for (uint64_t seed = 1; seed <= 6; ++seed) {
    Train(Loans(800, seed, seed % 2 == 0),
          kLoans + constraints + std::array{"", "hidden { units: 8 }", "hidden {}"}[seed % 3]);
    ExpectMonotone(seed);
    for (const v1::UpdateMode mode : {v1::CORRECT, v1::FOLLOW}) {
      UpdateOptions options;
      options.mode = mode;
      Must(server->Update("m", Loans(400, seed + 10, true), options));
      ExpectMonotone(seed);
    }
  }
}

TEST_F(Lending, PointsFollowTheStatedScale) {
  Train(Loans(1000, 1),
        kLoans + std::string("scorecard { base_score: 600 base_odds: 50 points_to_double: 20 }"));
  const Predictions scores = Must(server->Predict("m", Loans(50, 2)));
  const auto points = [](double bad) { return 600 + 20 * std::log2((1 - bad) / bad / 50); };
  ASSERT_DOUBLE_EQ(points(1.0 / 51), 600);
  ASSERT_DOUBLE_EQ(points(1.0 / 101), 620);
  for (size_t row = 0; row < scores.size(); ++row) {
    EXPECT_NEAR(scores.points(row).value(), points(*scores.probability(row, "bad")), 1e-3);
  }
}

const v1::FieldDrift& DriftOf(const v1::Drift& drift, const std::string& name) {
  return *std::ranges::find(drift.fields(), name, &v1::FieldDrift::name);
}

TEST_F(Lending, DriftShowsOnlyWhatHasShiftedAndOutlivesARestart) {
  Train(Loans(4000, 1), kLoans);
  EXPECT_FALSE(Must(server->GetDrift("m")).score().has_psi());
  Must(server->Predict("m", Loans(3000, 2)));
  EXPECT_LT(Must(server->GetDrift("m")).score().psi(), 0.03);

  std::vector<Record> shifted = LoanRecords(3000, 3);
  for (size_t i = 0; i < shifted.size(); ++i)
    shifted[i] = With(With(shifted[i], "debt_ratio", 0.837), "home", i % 3 == 0 ? "" : "boat");
  Must(server->Predict("m", RowsOf(shifted)));
  EXPECT_EQ(server.Stop(), 0);
  server.Start();
  const v1::Drift drift = Must(server->GetDrift("m"));
  EXPECT_EQ(drift.rows(), 6000);
  EXPECT_GT(DriftOf(drift, "debt_ratio").psi(), 0.25);
  EXPECT_LT(DriftOf(drift, "income").psi(), 0.03);
  EXPECT_DOUBLE_EQ(DriftOf(drift, "home").missing_rate(), 1.0 / 6);
  EXPECT_DOUBLE_EQ(DriftOf(drift, "home").unseen_rate(), 1.0 / 3);
}

TEST_F(Lending, TrafficInOneBinGivesAFiniteDriftWithItsCount) {
  Train(Halves(1000), "");
  for (int call = 0; call < 20; ++call) Must(server->Predict("m", Rows().AddDense({1, 1})));
  const v1::Drift drift = Must(server->GetDrift("m"));
  for (const v1::FieldDrift& series : {drift.score(), drift.fields(0)}) {
    EXPECT_EQ(series.rows(), 20);
    EXPECT_TRUE(series.psi() > 1 && std::isfinite(series.psi()));
  }
}

}  // namespace
}  // namespace scorenet
