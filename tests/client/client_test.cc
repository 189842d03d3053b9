#include "scorenet/client.h"

#include "output/escape.h"
#include "scorenet/address.h"
#include "support/outcome.h"
#include "support/raw_rpc.h"

namespace scorenet {
namespace {

using testing::Return;

template <typename T>
using Or = absl::StatusOr<T>;

class MockConnection : public Connection {
 public:
  MOCK_METHOD(Or<v1::TrainResponse>, Train, (const Source<v1::TrainRequest>&, const OnProgress&), (override));
  MOCK_METHOD(Or<v1::PredictResponse>, Predict, (const v1::PredictRequest&), (override));
  MOCK_METHOD(absl::Status, DeleteModel, (const v1::DeleteModelRequest&), (override));
};

TEST(Client, ScoresThroughAMock) {
  const auto mock = std::make_shared<MockConnection>();
  v1::PredictResponse answer;
  answer.add_classes("bad");
  answer.add_classes("good");
  answer.add_probabilities(0.25);
  answer.add_probabilities(0.75);
  answer.add_labels("good");
  EXPECT_CALL(*mock, Predict(testing::Property(&v1::PredictRequest::model, "loans")))
      .WillOnce(Return(answer));
  const Predictions predictions = Must(Client(mock).Predict("loans", Rows().AddDense({1, 2})));
  EXPECT_EQ(Must(predictions.probability(0, "bad")), 0.25);
  EXPECT_THAT(predictions.probability(0, "Bad"), FailsWith(Code::kNotFound, "no class"));
  EXPECT_THAT(Client(mock).GetModel("loans"), FailsWith(Code::kUnimplemented, "GetModel"));
}

TEST(Predictions, JoinNumberedAndSpelledLabelsInEitherOrder) {
  const std::string scores = "classes: ['a', 'b'] probabilities: [0, 1] ";
  const std::array parts = {scores + "labels: 'a'", scores + "label_numbers: 1"};
  for (const size_t first : {0, 1}) {
    Predictions all;
    for (size_t i = first; i < first + 3; ++i) {
      auto part = Parsed<v1::PredictResponse>(parts[i % 2]);
      all.Append(part);
      EXPECT_EQ(all.response().labels_size(), i - first + 1);
    }
    ASSERT_EQ(all.size(), 3);
    for (size_t row = 0; row < 3; ++row) EXPECT_EQ(all.label(row), (first + row) % 2 == 0 ? "a" : "b");
  }
}

TEST(Client, RepeatsATrainingWithAllItsRowsAndTheSameRequestId) {
  const auto mock = std::make_shared<MockConnection>();
  std::vector<std::pair<std::string, int>> attempts;
  EXPECT_CALL(*mock, Train).Times(2).WillRepeatedly([&](const auto& requests, const auto& /*on_progress*/) {
    auto& [id, rows] = attempts.emplace_back();
    for (v1::TrainRequest request; *requests(request); request.Clear()) {
      id += request.request_id();
      rows += request.rows().labels_size();
    }
    return attempts.size() == 1 ? Or<v1::TrainResponse>(absl::UnavailableError("down")) : v1::TrainResponse();
  });
  Rows rows;
  for (int row = 0; row < 5000; ++row) rows.AddDense({1}).Label("a");
  Must(Client(mock, 5).Train("m", rows));
  EXPECT_EQ(attempts[0], attempts[1]);
  EXPECT_NE(attempts[0].first, "");
  EXPECT_EQ(attempts[0].second, 5000);
}

TEST(Client, DoesNotRepeatADeleteOrARefusal) {
  const auto mock = std::make_shared<MockConnection>();
  EXPECT_CALL(*mock, DeleteModel).WillOnce(Return(absl::UnavailableError("down")));
  EXPECT_CALL(*mock, Train).WillOnce(Return(absl::InvalidArgumentError("bad rows")));
  EXPECT_THAT(Client(mock, 5).Delete("m"), FailsWith(Code::kUnavailable, "down"));
  EXPECT_THAT(Client(mock, 5).Train("m", Rows()), IsRefused("bad rows"));
}

TEST(Rows, LineUpRecordsWhoseFieldsComeInAnyOrderOrAreAbsent) {
  Rows rows;
  rows.AddRecord({{"a", 0.1F}, {"b", nullptr}})
      .AddRecord({{"B", 2}, {"a", "x"}})
      .AddRecord({{"a", 9007199254740993}});
  const v1::Rows& message = rows.messages().at(0);
  ASSERT_EQ(message.columns_size(), 2);
  EXPECT_EQ(message.columns(0).cells(0).number(), 0.1);
  EXPECT_EQ(message.columns(0).cells(1).text(), "x");
  EXPECT_EQ(message.columns(0).cells(2).integer(), 9007199254740993);
  EXPECT_EQ(message.columns(1).numbers(1), 2);
  EXPECT_THAT(message.columns(1).absent_rows(), testing::ElementsAre(2));
}

TEST(Rows, KeepTextPackedBesideMissingValues) {
  Rows rows;
  rows.AddRecord({{"a", nullptr}}).AddRecord({{"a", "xy"}}).AddRecord({{"a", nullptr}});
  EXPECT_THAT(rows.messages().at(0).columns(0).lengths(), testing::ElementsAre(0, 2, 0));
}

TEST(IsLoopback, TrustsNoNameButLocalhost) {
  for (const char* address : {"127.0.0.1:1", "localhost:1", "[::1]:1", "127.9.9.9:1,localhost:2"}) {
    EXPECT_TRUE(IsLoopback(address)) << address;
  }
  for (const char* address :
       {"0.0.0.0:1", "[::]:1", "127.0.0.1.example.com:1", "127.0.0.1:1,192.0.2.1:1", ":1"}) {
    EXPECT_FALSE(IsLoopback(address)) << address;
  }
}

TEST(CsvOutput, NeverStartsACellWithAFormula) {
  const auto cell = [](std::string_view text) {
    std::string out;
    cli::AppendCsv(text, out);
    return out;
  };
  EXPECT_EQ(cell("=1+1"), "'=1+1");
  EXPECT_EQ(cell("@SUM(A1,\"x\")"), "\"'@SUM(A1,\"\"x\"\")\"");
  EXPECT_EQ(cell("-1+cmd"), "'-1+cmd");
  EXPECT_EQ(cell("a;=1"), "\"a;=1\"");
  EXPECT_EQ(cell("-1"), "-1");
}

TEST(Value, TakesOptionalsAndTimes) {
  using namespace std::chrono_literals;
  EXPECT_EQ(*Value(std::optional(3)).number(), 3);
  EXPECT_EQ(*Value(std::optional<std::string>("rent")).text(), "rent");
  for (const Value& missing : {Value(std::optional<bool>()), Value(std::nullopt)})
    EXPECT_TRUE(missing.number() == nullptr && missing.text() == nullptr && missing.cell() == nullptr);
  EXPECT_EQ(Value(std::chrono::sys_days(1970y / 1 / 1) - 1500ms).cell()->time().seconds(), -2);
  EXPECT_EQ(*Value(2024y / 3 / 9).text(), "2024-03-09");
}

TEST(Predictions, KeepEachRowsVersionWhenASplitsAnswersAreJoined) {
  const auto answer = [](uint32_t version) {
    v1::PredictResponse response;
    response.set_version(version);
    for (const char* name : {"a", "b"}) {
      response.add_classes(name);
      response.add_probabilities(0.5);
    }
    response.add_label_numbers(0);
    return response;
  };
  Predictions all;
  for (v1::PredictResponse later : {answer(1), answer(1), answer(2), answer(1)}) all.Append(later);
  EXPECT_THAT(all.response().row_versions(), testing::ElementsAre(1, 1, 2, 1));
  EXPECT_EQ(all.version(2), 2);
}

}  // namespace
}  // namespace scorenet
