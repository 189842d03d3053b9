#include <list>

#include "support/raw_rpc.h"
#include "support/samples.h"
#include "support/test_server.h"

namespace scorenet {
namespace {

bool IsSanitized() {
  return std::getenv("SCORENET_TEST_SANITIZED") != nullptr;
}  // NOLINT(concurrency-mt-unsafe)

auto IsOverLimit(const char* words) { return FailsWith(Code::kResourceExhausted, words); }

// The server plans for 256 MB, and the system holds it to a few times that, as thread stacks count too.
class Limits : public testing::Test {
 protected:
  static TestServer::Flags Cap() {
    // A sanitizer reserves terabytes.
    if (IsSanitized()) return {};
    return {"prlimit", "--data=1500000000", "--cpu=120"};
  }

  void SetUp() override { Must(server->Train("m", Loans(200, 1), LoanOptions())); }
  void TearDown() override { Must(server->Predict("m", Loans(1, 1))); }

  absl::Status TrainWith(const std::string& settings, const Rows& rows = Halves()) {
    TrainOptions options;
    options.settings = Parsed<v1::Settings>(settings);
    return server->Train("other", rows, options).status();
  }

  TestServer server{{"--memory-mb", "256", "--stall-seconds", "2"}, Cap()};
  Record applicant = LoanRecords(1, 1)[0];
};

TEST_F(Limits, MessagesCellsFieldsAndNestingAreBounded) {
  EXPECT_THAT(server->Predict("m", RowsOf({With(applicant, "home", std::string(9 << 20, 'x'))})),
              IsOverLimit("larger than max"));
  EXPECT_THAT(server->Predict("m", RowsOf({With(applicant, "home", std::string(2 << 20, 'x'))})),
              IsOverLimit("a cell may have"));
  EXPECT_THAT(server->Predict("m", RowsOf({With(applicant, std::string(2000, 'x'), 1)})),
              IsRefused("field name"));
  Record broad;
  for (int i = 0; i <= 10'000; ++i) broad.emplace_back(std::to_string(i), 1);
  EXPECT_THAT(server->Predict("m", RowsOf({broad})), IsOverLimit("10000 fields"));

  auto request = Parsed<v1::PredictRequest>("model: 'm'");
  google::protobuf::Struct* inner = request.mutable_rows()->add_records();
  for (int depth = 0; depth < 200; ++depth) inner = (*inner->mutable_fields())["a"].mutable_struct_value();
  EXPECT_THAT(Call(server.address(), &Stub::Predict, request), IsRefused("nested"));
}

TEST_F(Limits, ASmallRequestBuysNoLargeAllocation) {
  auto request = Parsed<v1::PredictRequest>("model: 'm'");
  auto& fields = *request.mutable_rows()->add_records()->mutable_fields();
  for (int i = 0; i < 9000; ++i) fields[std::to_string(i)].set_number_value(1);
  for (int row = 0; row < 3000; ++row) request.mutable_rows()->add_records();
  const size_t peak_kb = server.process().Status("VmHWM");
  EXPECT_THAT(Call(server.address(), &Stub::Predict, request), IsRefused("absent"));

  Rows ragged;
  ragged.SetWidth(4'000'000'000)
      .AddSparse(std::array{3'999'999'999U})
      .Label("a")
      .AddSparse(std::array{0U})
      .Label("b");
  Must(TrainWith("", ragged));
  Rows tagged;
  for (int row = 0; row < 80'000; ++row) tagged.AddDense({1}).Labels({std::to_string(row % 10'000)});
  EXPECT_THAT(TrainWith("", tagged), IsOverLimit("more memory"));
  EXPECT_THAT(TrainWith("hidden { units: [4000, 4000] } members: 32"), IsOverLimit("too large"));
  EXPECT_THAT(TrainWith("hidden { units: 65536 } batch_size: 65536", Halves(3000)), IsOverLimit("too large"));
  EXPECT_TRUE(IsSanitized() || server.process().Status("VmHWM") - peak_kb < 150'000);
}

TEST_F(Limits, ClassesLayersMembersAndAnswersAreBounded) {
  const auto classes = [](int count, int rows) {
    Rows all;
    for (int row = 0; row < rows; ++row)
      all.AddSparse(std::array{static_cast<uint32_t>(row % 7)}).Label(std::to_string(row % count));
    return all;
  };
  EXPECT_THAT(TrainWith("", classes(10'001, 30'000)), IsRefused("more than 10000 classes"));
  EXPECT_THAT(TrainWith("", classes(10'000, 30'000)), IsOverLimit("the server allows"));
  EXPECT_THAT(TrainWith("members: 33"), IsRefused("members"));
  std::string layers;
  for (int layer = 0; layer < 65; ++layer) layers += "units: 1 ";
  EXPECT_THAT(TrainWith("hidden {" + layers + "}"), IsRefused("hidden layers"));

  Must(TrainWith("hidden {} epochs: 1", classes(500, 1000)));
  auto request = Parsed<v1::PredictRequest>("model: 'other'");
  for (int row = 0; row < 100'000; ++row) request.mutable_rows()->add_sparse();
  EXPECT_THAT(Call(server.address(), &Stub::Predict, request), IsOverLimit("the answer would be over"));
}

TEST_F(Limits, RowsThatOutgrowTheMemoryAreRefused) {
  Rows rows;
  std::vector<float> values(2000);
  for (int row = 0; row < 10'000; ++row) {
    std::ranges::fill(values, static_cast<float>(1 + row % 9));
    rows.AddDense(values).Label(row % 2 == 0 ? "a" : "b");
  }
  EXPECT_THAT(TrainWith("", rows), IsOverLimit("give it more memory"));
}

TEST_F(Limits, CompressedMessagesAreReadUpToTheLimitOfPlainOnes) {
  Stub stub(ChannelTo(server.address()));
  const auto compressed = [&](auto method, const auto& request, auto response,
                              grpc_compression_algorithm algorithm) {
    grpc::ClientContext context;
    context.set_compression_algorithm(algorithm);
    return StatusIn((stub.*method)(&context, request, &response));
  };
  auto train = Parsed<v1::TrainRequest>("model: 'zipped'");
  *train.mutable_rows() = Halves(1000).messages()[0];
  auto predict = Parsed<v1::PredictRequest>("model: 'zipped' rows { width: 2 }");
  predict.mutable_rows()->mutable_matrix()->Resize(2000, 1);
  for (const auto algorithm : {GRPC_COMPRESS_GZIP, GRPC_COMPRESS_DEFLATE}) {
    Must(compressed(&Stub::Train, train, v1::TrainResponse(), algorithm));
    Must(compressed(&Stub::Predict, predict, v1::PredictResponse(), algorithm));
  }
  predict.mutable_rows()->mutable_matrix()->Resize(10'000'000, 1);
  EXPECT_THAT(compressed(&Stub::Predict, predict, v1::PredictResponse(), GRPC_COMPRESS_GZIP),
              IsOverLimit("once it is inflated"));
}

TEST_F(Limits, StalledTrainingsFillTheQueueAndAreThenCleared) {
  const size_t threads = server.process().Status("Threads");
  Stub stub(ChannelTo(server.address()));
  std::list<grpc::ClientContext> contexts(40);
  std::vector<std::unique_ptr<grpc::ClientReaderWriter<v1::TrainRequest, v1::TrainEvent>>> streams;
  for (grpc::ClientContext& context : contexts) streams.push_back(stub.TrainStream(&context));
  std::map<Code, int> codes;
  for (const auto& stream : streams) {
    for (v1::TrainEvent event; stream->Read(&event);) {
    }
    ++codes[StatusIn(stream->Finish()).code()];
  }
  EXPECT_GT(codes[Code::kResourceExhausted], 0);
  EXPECT_EQ(codes[Code::kResourceExhausted] + codes[Code::kCancelled], 40);
  Must(TrainWith(""));
  EXPECT_TRUE(Eventually([&] { return server.process().Status("Threads") < threads + 8; }));
}

TEST_F(Limits, AStreamThatIsNeverReadIsCancelled) {
  auto request = Parsed<v1::PredictRequest>("model: 'm' explain: true");
  *request.mutable_rows() = Loans(2000, 1).messages()[0];
  grpc::ClientContext context;
  const auto stream = Stub(ChannelTo(server.address())).PredictStream(&context);
  int sent = 0;
  while (sent < 10'000 && stream->Write(request)) ++sent;
  EXPECT_LT(sent, 10'000);
  for (v1::PredictResponse response; stream->Read(&response);) {
  }
  EXPECT_EQ(stream->Finish().error_code(), grpc::StatusCode::CANCELLED);
}

TEST_F(Limits, ALongStreamKeepsLittleOfWhatItHasCarried) {
  auto request = Parsed<v1::PredictRequest>("model: 'm'");
  *request.mutable_rows() = Loans(1, 1).messages()[0];
  const size_t peak_kb = server.process().Status("VmHWM");
  grpc::ClientContext context;
  const auto stream = Stub(ChannelTo(server.address())).PredictStream(&context);
  // The bulk moves to another place in each message.
  for (int i = 0; i < 300; ++i) {
    std::string& ignored = *request.mutable_rows()->add_labels();
    ignored.assign(1 << 20, 'x');
    v1::PredictResponse response;
    ASSERT_TRUE(stream->Write(request) && stream->Read(&response));
    ignored.clear();
  }
  EXPECT_TRUE(IsSanitized() || server.process().Status("VmHWM") - peak_kb < 150'000);
}

TEST(Overload, CallsBeyondTheQueueAreShedAndTheServerRecovers) {
  const TestServer server({"--threads", "1"});
  TrainOptions options;
  options.settings = Parsed<v1::Settings>("hidden { units: [700, 700] } epochs: 1");
  Must(server->Train("m", Halves(), options));
  std::vector<std::future<absl::StatusOr<Predictions>>> calls(2560);
  const Rows rows = Halves(200);
  const Client patient(server.address(), {.timeout = std::chrono::minutes(10)});
  for (auto& call : calls) call = patient.PredictAsync("m", rows);
  std::map<Code, int> codes;
  for (auto& call : calls) ++codes[call.get().status().code()];
  EXPECT_GE(codes[Code::kOk], 256);
  EXPECT_GT(codes[Code::kResourceExhausted], 0);
  EXPECT_EQ(codes.size(), 2);
  Must(server->Predict("m", rows));
}

}  // namespace
}  // namespace scorenet
