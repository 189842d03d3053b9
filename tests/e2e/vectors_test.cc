#include <cmath>
#include <future>

#include "support/raw_rpc.h"
#include "support/samples.h"
#include "support/test_server.h"

namespace scorenet {
namespace {

using testing::HasSubstr;

// Whatever a test tries, the live version must go on giving its answers.
class Vectors : public testing::Test {
 protected:
  void SetUp() override {
    Must(server->Train("m", Halves()));
    before = ProbabilitiesOf(server->Predict("m", Halves(5)));
  }
  void TearDown() override { EXPECT_EQ(ProbabilitiesOf(server->Predict("m", Halves(5))), before); }

  absl::Status TrainWith(const std::string& settings) {
    TrainOptions options;
    options.settings = Parsed<v1::Settings>(settings);
    return server->Train("m", Halves(), options).status();
  }

  TestServer server;
  std::vector<float> before;
};

TEST_F(Vectors, TheShortestRequestsWork) {
  Must(Call(server.address(), &Stub::Train,
            "model: 'tiny' rows { dense { values: 0 } dense { values: 1 } labels: ['no', 'yes'] }"));
  EXPECT_EQ(
      Must(Call(server.address(), &Stub::Predict, "model: 'tiny' rows { dense { values: 1 } }")).labels(0),
      "yes");
}

TEST_F(Vectors, DenseAndSparseRowsScoreAlike) {
  EXPECT_EQ(ProbabilitiesOf(server->Predict("m", Rows().AddDense({0, 0.5}))),
            ProbabilitiesOf(server->Predict("m", Rows().AddSparse(std::array{1U}, std::array{0.5F}))));
}

TEST_F(Vectors, ARowScoresTheSameAloneInBatchesAndInStreams) {
  const std::vector<float> alone = ProbabilitiesOf(server->Predict("m", Rows().AddDense({0.3F, -0.2F})));
  for (const size_t count : {2, 7, 100, 2000, 10'001}) {
    Rows rows;
    for (size_t row = 0; row < count; ++row) rows.AddDense({0.3F, -0.2F});
    const std::vector<float> all = ProbabilitiesOf(server->PredictAsync("m", rows).get());
    EXPECT_EQ(std::ranges::count(all, alone[0]), count);
  }
}

TEST_F(Vectors, OneClientServesManyThreads) {
  std::vector<std::future<bool>> threads(8);
  for (auto& thread : threads) {
    thread = std::async(std::launch::async, [&] {
      bool same = true;
      for (int call = 0; call < 100; ++call)
        same = same && ProbabilitiesOf(server->Predict("m", Halves(5))) == before;
      return same;
    });
  }
  for (auto& thread : threads) {
    EXPECT_TRUE(thread.get());
  }
}

TEST_F(Vectors, LargeRequestsAndAnswersWorkWithTheClientsDefaults) {
  Dice dice(1);
  Rows rows;
  std::vector<float> values(1000);
  for (int row = 0; row < 8500; ++row) {
    std::ranges::generate(values, [&] { return dice.Uniform(); });
    rows.AddDense(values).Label(std::to_string(row % 200));
  }
  Must(server->Train("wide", rows, Quickly()));
  EXPECT_EQ(ProbabilitiesOf(server->Predict("wide", rows)).size(), 8500 * 200);
}

TEST_F(Vectors, AWrongWidthIsRefusedWithTheRowAndBothWidths) {
  EXPECT_THAT(server->Predict("m", Rows().AddDense({1, 2}).AddDense({1, 2, 1})),
              IsRefused("row 2 has width 3, but the model takes 2"));
  EXPECT_THAT(server->Train("m", Halves().AddDense({1}).Label("up")),
              IsRefused("row 101 has width 1, but earlier rows have width 2"));
}

TEST(WrongWidth, IsRefusedInEveryPartOfALargeRequest) {
  const TestServer server({"--threads", "4"});
  Rows wide;
  Rows narrow;
  for (int row = 0; row < 4; ++row)
    wide.AddDense(std::vector<float>(200'000, static_cast<float>(row + 1))).Label(row < 2 ? "a" : "b");
  for (int row = 0; row < 2000; ++row) narrow.AddDense({1}).Label("a");
  Must(server->Train("m", wide, Quickly()));
  EXPECT_THAT(server->Predict("m", narrow), IsRefused("has width 1"));
  EXPECT_THAT(server->Evaluate("m", narrow), IsRefused("has width 1"));
  EXPECT_FALSE(server->Update("m", narrow).ok());
}

TEST_F(Vectors, AMessageThatDoesNotParseIsNotTakenForTheEndOfTheRows) {
  const Rows rows = Halves(5000).AddDense({1, 1}).Label("caf\xe9");
  EXPECT_THAT(server->Train("m", rows), IsRefused("does not parse"));
  EXPECT_THAT(server->Update("m", rows), IsRefused("does not parse"));
  EXPECT_THAT(server->Evaluate("m", rows), IsRefused("does not parse"));
  EXPECT_THAT(server->Predict("m", rows), IsRefused("does not parse"));
}

TEST_F(Vectors, AnAsynchronousCallOutlivesItsClient) {
  for (int round = 0; round < 50; ++round) {
    auto scores = Client(server.address()).PredictAsync("m", Halves(5));
    EXPECT_EQ(ProbabilitiesOf(scores.get()), before);
  }
}

TEST_F(Vectors, NanAndInfinityAreRefused) {
  EXPECT_THAT(server->Predict("m", Rows().AddDense({1, NAN})), IsRefused("row 1: element 1 is nan"));
  EXPECT_THAT(server->Predict("m", Rows().AddSparse(std::array{0U}, std::array{-INFINITY})),
              IsRefused("must be finite"));
  EXPECT_THAT(server->Train("m", Halves().AddDense({INFINITY, 0}).Label("up")), IsRefused("row 101"));
}

TEST_F(Vectors, AnIndexBeyondADeclaredWidthIsRefusedAndOtherwiseUnseen) {
  EXPECT_THAT(server->Predict("m", Rows().AddSparse(std::array{2U})),
              IsRefused("beyond the model's width of 2"));
  Rows rows;
  for (uint32_t row = 0; row < 50; ++row) rows.AddSparse(std::array{row % 2}).Label(row % 2 == 0 ? "a" : "b");
  Must(server->Train("open", rows));
  EXPECT_THAT(Must(server->Predict("open", Rows().AddSparse(std::array{9U}))).warnings().at(0).message(),
              HasSubstr("always zero in training"));
}

TEST_F(Vectors, NamedElementsInAnotherOrderAreRefused) {
  Rows rows;
  rows.SetFeatureNames({"age", "debt"});
  for (int row = 0; row < 50; ++row) rows.AddDense({static_cast<float>(row), 1}).Label(row < 25 ? "a" : "b");
  Must(server->Train("named", rows));
  EXPECT_THAT(server->Predict("named", Rows().SetFeatureNames({"debt", "age"}).AddDense({1, 2})),
              IsRefused("element 0 is named \"debt\""));
}

TEST_F(Vectors, OneClassNoRowsAndBadNamesAreRefused) {
  EXPECT_THAT(server->Train("m", Points(50, 1, [](float, float) { return "up"; })), IsRefused("one class"));
  EXPECT_THAT(server->Train("m", Rows()), IsRefused("no rows"));
  EXPECT_THAT(server->Predict("m", Rows()), IsRefused("no rows"));
  EXPECT_THAT(server->Train("../x", Halves()), IsRefused("not a model name"));
  EXPECT_THAT(server->Predict("absent", Halves()), FailsWith(Code::kNotFound, "no model \"absent\""));
  EXPECT_THAT(server->Predict("m", Loans(1, 1)), IsRefused("not records"));
}

TEST_F(Vectors, MalformedMessagesAreRefused) {
  const auto predict = [&](const std::string& rows) {
    return Call(server.address(), &Stub::Predict, "model: 'm' rows {" + rows + "}");
  };
  EXPECT_THAT(predict("sparse { indices: [1, 1] }"), IsRefused("twice"));
  EXPECT_THAT(predict("sparse { indices: [0, 1] values: 1 }"), IsRefused("2 indices and 1 values"));
  EXPECT_THAT(predict("matrix: [1, 2, 3] width: 2"), IsRefused("cannot have a width"));
  EXPECT_THAT(predict("dense { values: [1, 2] } sparse {}"), IsRefused("one form"));
  EXPECT_THAT(predict("columns { name: 'a' text: 'x' lengths: 4294967295 }"), IsRefused("lengths"));
  EXPECT_THAT(server->Train("m", Halves().AddDense({1, 2})), IsRefused("101 rows and 100 labels"));
}

TEST_F(Vectors, DivergenceFailsWithAdvice) {
  EXPECT_THAT(TrainWith("learning_rate: 1e6"), IsRefused("leave the learning rate out"));
  EXPECT_THAT(TrainWith("learning_rate: 90 optimizer: SGD hidden { units: [32, 32, 32] }"),
              IsRefused("diverged"));
}

TEST_F(Vectors, ANetworkTooLargeForMemoryIsRefused) {
  EXPECT_THAT(TrainWith("hidden { units: [60000, 60000] }"),
              FailsWith(Code::kResourceExhausted, "too large"));
  EXPECT_THAT(TrainWith("hidden { units: 4000000000 }"), FailsWith(Code::kResourceExhausted, "too large"));
  EXPECT_THAT(TrainWith("hidden { units: 0 }"), IsRefused("units"));
  EXPECT_THAT(TrainWith("dropout: nan"), IsRefused("dropout"));
}

}  // namespace
}  // namespace scorenet
