#include <future>
#include <map>

#include "support/raw_rpc.h"
#include "support/samples.h"
#include "support/test_server.h"

namespace scorenet {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Versions : public testing::Test {
 protected:
  std::vector<float> Scores(const std::string& model) {
    return ProbabilitiesOf(server->Predict(model, Halves(3)));
  }

  TestServer server;
};

TEST_F(Versions, ARollbackGivesTheEarlierAnswersExactlyEvenAfterAKill) {
  Must(server->Train("m", Halves(), Quickly(1)));
  const std::vector<float> first = Scores("m");
  EXPECT_EQ(Must(server->Train("m", Halves(), Quickly(2))).info().parent(), 1);
  EXPECT_NE(Scores("m"), first);
  server.Kill();
  server.Start();
  EXPECT_EQ(Must(server->SetAlias("m@1")).previous_version(), 2);
  EXPECT_EQ(Scores("m"), first);
  EXPECT_THAT(server->SetAlias("m@2", "live", 2), FailsWith(Code::kAborted, "is version 1"));
}

TEST_F(Versions, PromotionsTrainingsAndDeletesUnderLoadGiveNoFailedOrMixedAnswer) {
  std::map<uint32_t, std::vector<float>> expected;
  const Rows rows = Halves(5000);
  for (uint32_t version = 1; version <= 2; ++version) {
    Must(server->Train("m", Halves(), Quickly(version)));
    expected[version] = ProbabilitiesOf(server->Predict("m", rows));
  }
  auto changes = std::async(std::launch::async, [&] {
    for (int round = 0; round < 60; ++round) {
      Must(server->SetAlias(round % 2 == 0 ? "m@1" : "m@2"));
      Must(round % 2 == 0 ? server->Train("other", Halves(), Quickly()).status() : server->Delete("other"));
    }
  });
  std::map<uint32_t, int> answers;
  while (changes.wait_for(std::chrono::seconds(0)) != std::future_status::ready) {
    const Predictions scores = Must(server->Predict("m", rows));
    ASSERT_TRUE(ProbabilitiesOf(scores) == expected[scores.version()]);
    ++answers[scores.version()];
  }
  changes.get();
  EXPECT_EQ(answers.size(), 2);
}

TEST_F(Versions, AVersionThatWouldBreakCallersIsHeldBack) {
  Must(server->Train("m", Halves()));
  const v1::TrainResponse other =
      Must(server->Train("m", Points(100, 1, [](float x, float) { return x > 0 ? "right" : "left"; })));
  EXPECT_FALSE(other.live());
  EXPECT_THAT(other.held_back(), HasSubstr("its classes are"));
  EXPECT_EQ(Must(server->Predict("m", Halves(1))).version(), 1);
  EXPECT_EQ(Must(server->Predict("m@2", Halves(1))).classes().at(0), "left");
}

TEST_F(Versions, RetrainingInheritsSettingsUnlessTheyAreReset) {
  TrainOptions options = LoanOptions();
  options.settings.add_ignore("age");
  const v1::VersionInfo first = Must(server->Train("m", Loans(300, 1), options)).info();
  const v1::VersionInfo second = Must(server->Train("m", Loans(300, 1))).info();
  EXPECT_EQ(second.training().fingerprint(), first.training().fingerprint());
  EXPECT_THAT(second.settings().ignore(), ElementsAre("age"));
  options = {};
  options.reset = {"ignore"};
  const v1::TrainResponse third = Must(server->Train("m", Loans(300, 2), options));
  EXPECT_THAT(third.held_back(), HasSubstr("new field \"age\""));
  EXPECT_NE(third.info().training().fingerprint(), first.training().fingerprint());
}

TEST_F(Versions, RetrainingNeverDropsOrReversesAConstraintUnasked) {
  const auto train = [&](const std::string& settings, const Rows& rows = Loans(300, 1)) {
    TrainOptions options;
    options.settings = Parsed<v1::Settings>(settings);
    return server->Train("m", rows, options);
  };
  Must(train("label: 'status' positive: 'bad' decreasing: ['income', 'age'] ignore: 'opened'"));
  const v1::Settings merged = Must(train("decreasing: 'employed' increasing: 'AGE'")).info().settings();
  EXPECT_THAT(merged.decreasing(), ElementsAre("income", "employed"));
  EXPECT_THAT(train("positive: 'good'"), IsRefused("`reset` increasing,decreasing"));
  EXPECT_THAT(train("increasing: 'opened'"), IsRefused("both constrained and ignored"));
  std::vector<Record> rows = LoanRecords(300, 1);
  for (Record& row : rows) row = With(row, "grade", "");
  EXPECT_THAT(Must(train("", RowsOf(rows))).info().warnings(),
              ElementsAre(HasSubstr("\"age\", which lenders"), HasSubstr("\"grade\", which version 2 uses")));
  EXPECT_THAT(server->SetAlias("m@2"), FailsWith(Code::kFailedPrecondition, "\"grade\""));
  Must(server->SetAlias("m@2", "live", std::nullopt, /*force=*/true));
  EXPECT_THAT(
      Must(train("positive: 'good' decreasing: 'age' increasing: ['income', 'employed']")).held_back(),
      HasSubstr("another positive class"));
  EXPECT_THAT(server->SetAlias("m@1", "Live"), IsRefused("lower case"));
}

TEST_F(Versions, IfBetterPromotesOnlyALowerLogLossOnTheValidationRows) {
  Must(server->Train("m", Loans(500, 1), LoanOptions()));
  const Rows later = Loans(3000, 9);
  TrainOptions options;
  options.promotion = v1::IF_BETTER;
  EXPECT_THAT(server->Train("m", Loans(500, 1), options), IsRefused("`validation`"));
  const auto train = [&](const Rows& rows) {
    RowsInMemory validation(later);
    options.validation = &validation;
    return Must(server->Train("m", rows, options));
  };
  EXPECT_THAT(train(Loans(3000, 2, true)).held_back(), HasSubstr("that of version 1 is"));
  EXPECT_TRUE(train(Loans(5000, 2)).live());
  const v1::EvaluateResponse both = Must(server->Evaluate("m", later, {.against = "m@1"}));
  EXPECT_EQ(both.version(), 3);
  EXPECT_LT(both.evaluation().log_loss(), both.against().evaluation().log_loss());
}

TEST_F(Versions, ARepeatedRequestIdReturnsTheFirstResult) {
  TrainOptions options = Quickly();
  options.request_id = "once";
  Must(server->Train("m", Halves(), options));
  EXPECT_EQ(Must(server->Train("m", Halves(), options)).version(), 1);
  EXPECT_EQ(Must(server->ListVersions("m")).size(), 1);
}

TEST_F(Versions, AnAliasedVersionCannotBeDeletedAlone) {
  for (int i = 0; i < 2; ++i) Must(server->Train("m", Halves(), Quickly()));
  Must(server->SetAlias("m@1", "staging"));
  EXPECT_THAT(server->Delete("m@1"), FailsWith(Code::kFailedPrecondition, "staging"));
  EXPECT_THAT(server->DeleteAlias("m"), IsRefused("other than live"));
  Must(server->DeleteAlias("m@staging"));
  Must(server->Delete("m@1"));
  EXPECT_THAT(server->Predict("m@1", Halves(1)), FailsWith(Code::kNotFound, "no version 1"));
  Must(server->Delete("m"));
  EXPECT_THAT(Must(server->ListModels()), testing::IsEmpty());
}

TEST_F(Versions, ListsComeInPages) {
  for (const char* name : {"c", "a", "b", "a", "a"}) Must(server->Train(name, Halves(), Quickly()));
  const auto models = Must(Call(server.address(), &Stub::ListModels, "page_size: 2"));
  EXPECT_EQ(models.models(0).versions(), 3);
  EXPECT_EQ(Must(Call(server.address(), &Stub::ListModels, "page_token: '" + models.next_page_token() + "'"))
                .models(0)
                .name(),
            "c");
  const auto versions = Must(Call(server.address(), &Stub::ListVersions, "model: 'a' page_size: 2"));
  EXPECT_EQ(Must(Call(server.address(), &Stub::ListVersions,
                      "model: 'a' page_token: '" + versions.next_page_token() + "'"))
                .versions(0)
                .version(),
            1);
}

TEST_F(Versions, AnExportScoresTheSameOnAnotherServerAndADamagedOneIsRefused) {
  Must(server->Train("m", Reviews(3000, 1), LabelledBy("sentiment")));
  std::string file = Must(server->Export("m"));
  const TestServer other;
  const v1::VersionInfo info = Must(other->Import("copy", file)).info();
  EXPECT_EQ(info.source(), "m@1");
  EXPECT_EQ(info.evaluation().log_loss(), Must(server->GetModel("m")).evaluation().log_loss());
  EXPECT_EQ(ProbabilitiesOf(other->Predict("copy", Reviews(50, 2))),
            ProbabilitiesOf(server->Predict("m", Reviews(50, 2))));
  EXPECT_THAT(other->Import("copy", file.substr(0, file.size() / 2)), IsRefused("cut short"));
  EXPECT_THAT(other->Import("copy", ""), IsRefused("not an exported"));
  file[file.size() / 2] ^= 1;
  EXPECT_THAT(other->Import("copy", file), IsRefused("checksum"));
}

}  // namespace
}  // namespace scorenet
