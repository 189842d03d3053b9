#include <future>
#include <list>

#include "support/raw_rpc.h"
#include "support/samples.h"
#include "support/test_server.h"

namespace scorenet {
namespace {

class OpenStream {
 public:
  explicit OpenStream(const std::shared_ptr<grpc::Channel>& channel)
      : stream_(Stub(channel).PredictStream(&context_)) {}

  // Their first message.
  bool Send(const std::string& model, const Rows& rows) {
    v1::PredictRequest request;
    request.set_model(model);
    if (rows.size() > 0) *request.mutable_rows() = rows.messages()[0];
    return stream_->Write(request);
  }

  // The next answer, or else the status that ended the stream.
  absl::StatusOr<Predictions> Receive() {
    if (v1::PredictResponse response; stream_->Read(&response)) return Predictions(response);
    const absl::Status status = StatusIn(stream_->Finish());
    return status.ok() ? absl::OutOfRangeError("the end") : status;
  }

  absl::StatusOr<Predictions> Ask(const std::string& model, const Rows& rows) {
    Send(model, rows);
    return Receive();
  }

  void Close() { stream_->WritesDone(); }
  void Cancel() { context_.TryCancel(); }

 private:
  grpc::ClientContext context_;
  std::unique_ptr<grpc::ClientReaderWriter<v1::PredictRequest, v1::PredictResponse>> stream_;
};

class Streams : public testing::Test {
 protected:
  void SetUp() override { Must(server->Train("m", Loans(300, 1), LoanOptions())); }

  TestServer server{{"--threads", "3", "--memory-mb", "256"}};
  std::shared_ptr<grpc::Channel> channel = ChannelTo(server.address());
};

TEST_F(Streams, LargeAndSmallRequestsAreAnsweredInOrder) {
  std::vector<Rows> requests;
  requests.reserve(40);
  for (size_t i = 0; i < 40; ++i) requests.push_back(Loans(i % 3 == 0 ? 2000 - i : 1 + i % 7, i));
  OpenStream stream(channel);
  const auto sent = std::async(std::launch::async, [&] {
    for (const Rows& rows : requests) stream.Send("m", rows);
    stream.Close();
  });
  for (const Rows& rows : requests)
    EXPECT_EQ(ProbabilitiesOf(stream.Receive()), ProbabilitiesOf(server->Predict("m", rows)));
  sent.wait();
  EXPECT_THAT(stream.Receive(), FailsWith(Code::kOutOfRange, "the end"));
}

TEST_F(Streams, AnErrorFollowsTheEarlierAnswersWhileTheCallerStillHasMoreToSend) {
  std::vector<Record> records = LoanRecords(2000, 2);
  const Rows good = RowsOf(records);
  records[1500] = With(records[1500], "income", "plenty");
  OpenStream stream(channel);
  for (const Rows& rows : {good, good, RowsOf(records), good}) stream.Send("m", rows);
  Must(stream.Receive());
  Must(stream.Receive());
  EXPECT_THAT(stream.Receive(), IsRefused("row 5501"));
}

TEST_F(Streams, ARequestWithNoModelKeepsTheVersionOfTheOneBefore) {
  const Rows rows = Loans(2000, 2);
  OpenStream stream(channel);
  EXPECT_EQ(Must(stream.Ask("m", rows)).version(), 1);
  Must(server->Train("m", Loans(300, 3), LoanOptions()));
  // Version 1 now has to be loaded.
  const std::vector<std::pair<std::string, uint32_t>> turns = {
      {"", 1}, {"m", 2}, {"", 2}, {"m@1", 1}, {"", 1}};
  for (const auto& [model, version] : turns) stream.Send(model, rows);
  for (const auto& [model, version] : turns) EXPECT_EQ(Must(stream.Receive()).version(), version);
  EXPECT_THAT(OpenStream(channel).Ask("", rows), IsRefused("name"));
}

TEST_F(Streams, NothingOfARequestIsLeftInTheNext) {
  Must(server->Train("points", Halves(), Quickly()));
  OpenStream stream(channel);
  for (int round = 0; round < 3; ++round) {
    for (const auto& [model, rows] :
         {std::pair("m", Loans(5, 2)), {"points", Halves(2000)}, {"points", Halves(3)}})
      EXPECT_EQ(ProbabilitiesOf(stream.Ask(model, rows)), ProbabilitiesOf(server->Predict(model, rows)));
  }
  EXPECT_THAT(stream.Ask("points", Rows()), IsRefused("no rows"));
}

TEST_F(Streams, AMessageThatIsTooLargeIsNotTakenForTheEnd) {
  OpenStream stream(channel);
  Must(stream.Ask("m", Loans(1, 2)));
  stream.Send("m", RowsOf({With(LoanRecords(1, 2)[0], "home", std::string(9 << 20, 'x'))}));
  stream.Close();
  EXPECT_THAT(stream.Receive(), FailsWith(Code::kResourceExhausted, "larger than max"));
}

TEST_F(Streams, AreLimitedInNumberAndACancelledOneGivesItsPlaceBack) {
  const Rows row = Loans(1, 2);
  std::list<OpenStream> streams;
  for (int i = 0; i < 512; ++i) Must(streams.emplace_back(channel).Ask("m", row));
  EXPECT_THAT(OpenStream(channel).Ask("m", row),
              FailsWith(Code::kResourceExhausted, "512 prediction streams"));
  Must(server->ListModels());
  streams.front().Send("m", Loans(2000, 2));
  streams.front().Cancel();
  EXPECT_TRUE(Eventually([&] { return OpenStream(channel).Ask("m", row).ok(); }));
}

TEST_F(Streams, NumberedLabelsAreTheSpelledOnes) {
  Must(server->SetThreshold(Parsed<v1::SetThresholdRequest>("model: 'm' threshold: 0.1")));
  const Rows rows = Loans(5000, 2);
  const Predictions spelled = Must(OpenStream(channel).Ask("m", rows));
  const Predictions numbered = Must(server->Predict("m", rows));
  ASSERT_EQ(numbered.size(), 5000);
  for (size_t row = 0; row < spelled.size(); ++row) ASSERT_EQ(numbered.label(row), spelled.label(row));
  EXPECT_EQ(numbered.response().labels(4999), numbered.label(4999));

  auto request = Parsed<v1::PredictRequest>("model: 'm' numbered_labels: true");
  *request.mutable_rows() = rows.messages()[0];
  const v1::PredictResponse response = Must(Call(server.address(), &Stub::Predict, request));
  EXPECT_EQ(response.labels_size(), 0);
  EXPECT_EQ(response.label_numbers_size(), RowStream::kMessageRows);
}

TEST(IdleStream, IsCancelled) {
  const TestServer server({"--stall-seconds", "0.2"});
  EXPECT_THAT(OpenStream(ChannelTo(server.address())).Receive(), FailsWith(Code::kCancelled, ""));
}

}  // namespace
}  // namespace scorenet
