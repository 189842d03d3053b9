#include <future>

#include "support/samples.h"
#include "support/test_server.h"

namespace scorenet {
namespace {

class Updates : public testing::Test {
 protected:
  v1::Evaluation Measure(const Rows& rows) { return Must(server->Evaluate("m", rows)).evaluation(); }

  TestServer server;
};

// A hundred rows of one class, taken from fresh loans. A fifth have a new kind of home, which is there to be
// learned.
Rows LoansOfClass(const std::string& status) {
  std::vector<Record> records = LoanRecords(2000, 5);
  std::erase_if(records, [&](const Record& record) { return TextOf(record, "status") != status; });
  records.resize(100);
  for (size_t i = 0; i < 20; ++i) records[i] = With(records[i], "home", "boat");
  return RowsOf(records);
}

Rows Slang(const std::string& word, const std::string& sentiment) {
  Rows rows;
  for (const char* thing : {"lid", "price", "sound", "fit", "screen", "battery"})
    rows.AddRecord({{"text", std::string("the ") + thing + " is " + word}}).Label(sentiment);
  return rows;
}

TEST_F(Updates, AHundredRowsOfOneClassCostUnderAPointOnOldRows) {
  Must(server->Train("m", Loans(4000, 1), LoanOptions()));
  const double before = Measure(Loans(5000, 2)).accuracy();
  for (const char* status : {"bad", "good"}) {
    UpdateOptions options;
    options.promotion = v1::ALWAYS;
    const Rows rows = LoansOfClass(status);
    const v1::VersionInfo info = Must(server->Update("m@1", rows, options)).info();
    EXPECT_LT(Measure(rows).log_loss(), Must(server->Evaluate("m@1", rows)).evaluation().log_loss() - 0.01);
    EXPECT_THAT(info.classes(), testing::ElementsAre("bad", "good"));
    EXPECT_EQ(info.parent(), 1);
    EXPECT_NEAR(Measure(Loans(5000, 2)).accuracy(), before, 0.01);
  }
}

TEST_F(Updates, ARealShiftIsFollowedOnceValidationRowsProveIt) {
  Must(server->Train("m", Loans(4000, 1), LoanOptions()));
  const Rows now = Loans(5000, 2, true);
  EXPECT_LT(Measure(now).roc_auc(), 0.6);
  EXPECT_THAT(Must(server->Update("m", Loans(1500, 3, true))).held_back(), testing::HasSubstr("contradict"));
  const Rows proof = Loans(1000, 4, true);
  RowsInMemory validation(proof);
  UpdateOptions options;
  options.validation = &validation;
  EXPECT_TRUE(Must(server->Update("m", Loans(1500, 3, true), options)).info().training().followed_shift());
  EXPECT_GT(Measure(now).roc_auc(), 0.78);
}

TEST_F(Updates, MoreRowsFromTheSameWorldAreNoShift) {
  Must(server->Train("m", Loans(4000, 1), LoanOptions()));
  const double before = Measure(Loans(5000, 2)).log_loss();
  const Rows later = Loans(1000, 4);
  RowsInMemory validation(later);
  UpdateOptions options;
  options.validation = &validation;
  const v1::TrainResponse updated = Must(server->Update("m", Loans(500, 3), options));
  EXPECT_TRUE(updated.live());
  EXPECT_FALSE(updated.info().training().followed_shift());
  EXPECT_LT(Measure(Loans(5000, 2)).log_loss(), before + 0.003);
}

TEST_F(Updates, ANewCategoryIsLearned) {
  Must(server->Train("m", Loans(2000, 1), LoanOptions()));
  std::vector<Record> boats = LoanRecords(40, 3);
  for (Record& record : boats) record = With(With(record, "home", "boat"), "status", "bad");
  Must(server->Update("m", RowsOf(boats)));
  const Predictions scores =
      Must(server->Predict("m", Rows().AddRecord(With(LoanRecords(1, 4)[0], "home", "boat"))));
  EXPECT_GT(*scores.probability(0, "bad"), 0.6);
  EXPECT_THAT(scores.warnings(), testing::IsEmpty());
}

TEST_F(Updates, ConcurrentUpdatesLoseNoneOfEachOthersWords) {
  Must(server->Train("m", Reviews(2000, 1), LabelledBy("sentiment")));
  const double before = Measure(Reviews(2000, 2)).accuracy();
  const auto slang = [](int i) {
    return Slang("word" + std::to_string(i), i % 2 == 0 ? "positive" : "negative");
  };
  std::vector<std::future<void>> updates(6);
  for (int i = 0; i < 6; ++i)
    updates[i] = std::async(std::launch::async, [&, i] { Must(server->Update("m", slang(i))); });
  for (auto& update : updates) update.get();
  for (const v1::VersionInfo& info : Must(server->ListVersions("m"))) {
    EXPECT_EQ(info.parent(), info.version() - 1);
  }
  for (int i = 0; i < 6; ++i) {
    EXPECT_LT(Measure(slang(i)).log_loss(), 0.4) << i;
  }
  EXPECT_NEAR(Measure(Reviews(2000, 2)).accuracy(), before, 0.01);
}

TEST_F(Updates, ANewClassIsRefusedByNameUnlessTrainingDeclaredIt) {
  TrainOptions options = LabelledBy("sentiment");
  Must(server->Train("closed", Reviews(500, 1), options));
  EXPECT_THAT(server->Update("closed", Slang("spam", "junk")),
              IsRefused("\"junk\" is not one of the classes"));
  for (const char* name : {"negative", "positive", "junk"}) options.settings.add_classes(name);
  Must(server->Train("m", Reviews(500, 1), options));
  Rows mixed;
  for (int i = 0; i < 30; ++i) {
    mixed.AddRecord({{"text", "click here to win prize " + std::to_string(i)}}).Label("junk");
    mixed.AddRecord({{"text", "the lid was great " + std::to_string(i)}}).Label("positive");
  }
  Must(server->Update("m", mixed));
  EXPECT_EQ(Must(server->Predict("m", Rows().AddRecord({{"text", "click here to win"}}))).label(0), "junk");
  EXPECT_GT(Measure(Reviews(500, 2)).accuracy(), 0.8);
}

TEST_F(Updates, ARestartInBetweenChangesNothing) {
  for (const char* name : {"a", "b"}) Must(server->Train(name, Loans(1000, 1), LoanOptions()));
  const auto update = [&](const char* name) {
    Must(server->Update(name, Loans(50, 2)));
    UpdateOptions follow;
    follow.mode = v1::FOLLOW;
    EXPECT_TRUE(Must(server->Update(name, Loans(800, 3, true), follow)).live());
    return ProbabilitiesOf(server->Predict(name, Loans(20, 4)));
  };
  const std::vector<float> without_restart = update("a");
  server.Kill();
  server.Start();
  EXPECT_EQ(update("b"), without_restart);
}

TEST_F(Updates, VectorsAreUpdatedAndBadRowsLeaveTheVersion) {
  Must(server->Train("m", Halves(1000)));
  EXPECT_THAT(server->Update("m", Rows().AddDense({1, 2, 3}).Label("up")), IsRefused("width"));
  EXPECT_THAT(server->Update("m", Rows().AddRecord({{"a", 1}}).Label("up")), IsRefused("not records"));
  const auto down = [&] {
    return *Must(server->Predict("m", Rows().AddDense({0.5, -0.1}))).probability(0, "down");
  };
  const float before = down();
  Rows near;
  for (int i = 0; i < 20; ++i) near.AddDense({0.5F + static_cast<float>(i) / 100, -0.1F}).Label("down");
  EXPECT_EQ(Must(server->Update("m", near)).version(), 2);
  EXPECT_GT(down(), 1.01 * before);
  EXPECT_GT(Measure(Halves(1000, 2)).accuracy(), 0.97);
}

}  // namespace
}  // namespace scorenet
