#include <gmock/gmock.h>

#include <cmath>

#include "support/raw_rpc.h"
#include "support/samples.h"
#include "support/test_server.h"

namespace scorenet {
namespace {

// Synthetic applicants whose risk follows sharp rules: on a ratio, on an undeclared code, and on a missing
// value.
Record Applicant(Dice& dice) {
  const double income = 20'000 * std::exp(2 * dice.Uniform());
  const double debt = income * (0.9 + 0.2 * dice.Uniform());
  const int branch = static_cast<int>(100 * dice.Uniform());
  const double age = 20 + 50 * dice.Uniform();
  const bool has_phone = dice.Uniform() < 0.8;
  const bool is_risky = debt > 1.05 * income || branch * branch % 7 == 2 || (!has_phone && age < 40);
  return {{"income", income},
          {"debt", debt},
          {"office", branch},
          {"age", age},
          {"phone years", has_phone ? Value(dice.Uniform()) : Value(nullptr)},
          {"home", std::array{"own", "rent", "other"}[branch % 3]},
          {"status", dice.Uniform() < (is_risky ? 0.95 : 0.05) ? "bad" : "good"}};
}

std::vector<Record> Applicants(size_t rows, uint64_t seed) {
  Dice dice(seed);
  std::vector<Record> records(rows);
  std::ranges::generate(records, [&] { return Applicant(dice); });
  return records;
}

double WeightOf(const v1::VersionInfo& info, const std::string& part) {
  const auto found = std::ranges::find(info.training().parts(), part, &v1::PartInfo::name);
  return found == info.training().parts().end() ? NAN : found->weight();
}

class Trees : public testing::Test {
 protected:
  v1::VersionInfo Train(const Rows& rows, const std::string& settings = "label: 'status' positive: 'bad'") {
    TrainOptions options;
    options.settings = Parsed<v1::Settings>(settings);
    options.reset = {"all"};
    options.promotion = v1::ALWAYS;
    return Must(server->Train("m", rows, options)).info();
  }

  double Accuracy(const std::vector<Record>& records) {
    const Predictions scores = Must(server->Predict("m", RowsOf(records)));
    double right = 0;
    for (size_t row = 0; row < records.size(); ++row)
      right += *scores.probability(row, TextOf(records[row], "status")) > 0.5 ? 1 : 0;
    return right / static_cast<double>(records.size());
  }

  void ExpectExactContributions() {
    const Predictions scores = Must(server->Predict("m", RowsOf(fresh), {.explain = true}));
    for (size_t row = 0; row < scores.size(); ++row) {
      const v1::Explanation& explanation = *scores.explanation(row);
      double sum = explanation.baseline();
      for (const v1::Contribution& part : explanation.contributions()) sum += part.value();
      ASSERT_NEAR(1 / (1 + std::exp(-sum)), *scores.probability(row, explanation.class_name()), 1e-4);
    }
  }

  TestServer server;
  Rows applicants = RowsOf(Applicants(3000, 1));
  std::vector<Record> fresh = Applicants(1000, 2);
};

TEST_F(Trees, LearnRatiosAndCodesThatNetworksMissAndReportWhatFreshRowsConfirm) {
  EXPECT_EQ(Train(applicants, "label: 'status' trees: false").training().trees(), 0);
  const double without = Accuracy(fresh);
  const v1::VersionInfo info = Train(applicants);
  EXPECT_GT(WeightOf(info, "trees"), 0.3);
  EXPECT_GT(Accuracy(fresh), std::max(0.9, without + 0.03));
  EXPECT_NEAR(info.evaluation().accuracy(), Accuracy(fresh), 0.03);
  ExpectExactContributions();
}

TEST_F(Trees, AreLeftOutOfASmoothTableAndNeverJoinANetworkOfOnesOwn) {
  Dice dice(1);
  const v1::VersionInfo smooth =
      Train(Points(3000, 1,
                   [&](float x, float y) { return dice.Uniform() < 1 / (1 + std::exp(x + y)) ? "a" : "b"; }),
            "");
  EXPECT_EQ(WeightOf(smooth, "trees"), 0);
  EXPECT_EQ(smooth.training().trees(), 0);
  EXPECT_EQ(Train(applicants, "label: 'status' hidden { units: 8 } epochs: 3").training().parts_size(), 1);
}

TEST_F(Trees, GiveTheSameBitsAtAnyThreadCountAloneAndAfterAnExport) {
  ASSERT_GT(Train(applicants).training().trees(), 0);
  const std::vector<float> scores = ProbabilitiesOf(server->Predict("m", RowsOf(fresh)));
  EXPECT_EQ(ProbabilitiesOf(server->Predict("m", Rows().AddRecord(fresh[9])))[0], scores[18]);
  const TestServer other({"--threads", "5"});
  Must(other->Train("trained", applicants, LoanOptions()));
  Must(other->Import("imported", Must(server->Export("m"))));
  for (const char* name : {"trained", "imported"})
    EXPECT_TRUE(ProbabilitiesOf(other->Predict(name, RowsOf(fresh))) == scores) << name;
}

TEST_F(Trees, ExplainSeveralClassesAndLabels) {
  std::vector<Record> records = Applicants(2000, 1);
  for (Record& record : records)
    record = With(record, "status", TextOf(record, "status") + "|" + TextOf(record, "home"));
  for (const char* settings : {"", "label_separator: '|'"}) {
    EXPECT_GT(Train(RowsOf(records), "label: 'status' " + std::string(settings)).training().trees(), 0);
    ExpectExactContributions();
  }
}

TEST_F(Trees, KeepAConstraintAndItsReasonsInOrder) {
  ASSERT_GT(Train(applicants, "label: 'status' positive: 'bad' decreasing: 'age'").training().trees(), 0);
  for (const Record& record : std::span(fresh).first(20)) {
    Rows sweep;
    for (int age = 10; age < 90; ++age) sweep.AddRecord(With(record, "age", age));
    const Predictions scores = Must(server->Predict("m", sweep, {.explain = true}));
    const auto of_age = [&](size_t row) {
      const auto& parts = scores.explanation(row)->contributions();
      const auto found = std::ranges::find(parts, "age", &v1::Contribution::field);
      return found == parts.end() ? 0 : found->value();
    };
    for (size_t row = 1; row < scores.size(); ++row) {
      ASSERT_LE(*scores.probability(row, "bad"), *scores.probability(row - 1, "bad"));
      ASSERT_LE(of_age(row), of_age(row - 1) + 1e-6);
    }
  }
}

TEST_F(Trees, KeepWhatTheyKnowThroughUpdates) {
  Train(applicants);
  const double before = Accuracy(fresh);
  std::vector<Record> more = Applicants(400, 3);
  more[0] = With(With(more[0], "home", "boat"), "income", 5e6);
  for (const v1::UpdateMode mode : {v1::CORRECT, v1::FOLLOW}) {
    UpdateOptions options;
    options.mode = mode;
    options.promotion = v1::ALWAYS;
    EXPECT_GT(Must(server->Update("m", RowsOf(mode == v1::CORRECT ? more : Applicants(400, 4)), options))
                  .info()
                  .training()
                  .trees(),
              0);
    EXPECT_GT(Accuracy(fresh), before - 0.015);
    ExpectExactContributions();
  }
}

TEST_F(Trees, ShowWhichFieldsToScreenOutOfTheNetworks) {
  const auto table = [](size_t rows, uint64_t seed) {
    Dice dice(seed);
    std::vector<Record> records(rows);
    for (Record& record : records) {
      for (int i = 0; i < 60; ++i) record.emplace_back("x" + std::to_string(i), 2 * dice.Uniform() - 1);
      const auto x = [&](size_t i) { return *record[i].second.number(); };
      record.emplace_back("status", x(0) + 3 * x(0) * x(1) + x(1) - x(2) > 0 ? "bad" : "good");
    }
    return records;
  };
  const v1::VersionInfo info = Train(RowsOf(table(800, 1)));
  EXPECT_THAT(info.notes(),
              testing::Contains(testing::AllOf(testing::HasSubstr("57 fields"),
                                               testing::HasSubstr("the trees had no use for: \"x10\""))));
  EXPECT_GT(Accuracy(table(500, 2)), 0.93);
}

}  // namespace
}  // namespace scorenet
