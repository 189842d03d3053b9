// Drives a server through the client library for some seconds, and prints one figure.
// usage: scorenet-bench-load stream|bulk|latency|idle|idle-empty ADDRESS REQUEST SECONDS

#include <grpcpp/grpcpp.h>

#include <iostream>
#include <thread>

#include "files.h"
#include "inference/inference.grpc.pb.h"
#include "scorenet/client.h"
#include "scorenet/v1/scorenet.grpc.pb.h"

namespace scorenet::bench {
namespace {

double Now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

// Seconds for each message.
double Stream(const std::string& address, const v1::PredictRequest& request, double seconds) {
  const double start = Now();
  double answers = 0;
  const auto send = [&](v1::PredictRequest& next) {
    next = request;
    return Now() < start + seconds;
  };
  Check(MakeConnection(address)->PredictStream(send, [&](v1::PredictResponse& /*response*/) {
    ++answers;
    return absl::OkStatus();
  }));
  return (Now() - start) / answers;
}

// The request's rows, over and over, as a caller would add them.
Rows Repeated(const v1::Rows& message, size_t least) {
  Rows rows;
  while (rows.size() < least) {
    for (int at = 0; at < message.matrix_size(); at += static_cast<int>(message.width()))
      rows.AddDense(std::span(message.matrix().data() + at, message.width()));
    std::vector<size_t> starts(message.columns_size());
    for (int row = 0; !starts.empty() && row < message.columns(0).lengths_size(); ++row) {
      Record record;
      for (const v1::Column& column : message.columns()) {
        size_t& start = starts[record.size()];
        record.emplace_back(
            column.name(),
            column.text().substr(std::exchange(start, start + column.lengths(row)), column.lengths(row)));
      }
      rows.AddRecord(record);
    }
  }
  return rows;
}

// Seconds for each row.
double Bulk(const std::string& address, const v1::PredictRequest& request, double seconds) {
  const Rows rows = Repeated(request.rows(), 100'000);
  const Client client(address);
  double fastest = HUGE_VAL;
  for (const double end = Now() + seconds; Now() < end;) {
    const double start = Now();
    Check(client.Predict(request.model(), rows));
    fastest = std::min(fastest, Now() - start);
  }
  return fastest / static_cast<double>(rows.size());
}

// A quantile of the seconds that calls take, with a pause before each.
template <typename Call>
double Latency(const Call& call, std::chrono::microseconds pause, double seconds, double quantile) {
  call();
  std::vector<double> times;
  for (const double end = Now() + seconds; Now() < end;) {
    std::this_thread::sleep_for(pause);
    const double start = Now();
    call();
    times.push_back(Now() - start);
  }
  std::ranges::sort(times);
  return times[static_cast<size_t>(quantile * static_cast<double>(times.size()))];
}

double Measure(const std::string& mode, const std::string& address, const v1::PredictRequest& request,
               double seconds) {
  if (mode == "stream") return Stream(address, request, seconds);
  if (mode == "bulk") return Bulk(address, request, seconds);
  if (mode == "latency") {
    const auto connection = MakeConnection(address);
    return Latency([&] { Check(connection->Predict(request)); }, std::chrono::microseconds(400), seconds,
                   0.99);
  }
  const auto channel = grpc::CreateChannel(address, grpc::InsecureChannelCredentials());
  v1::Scorenet::Stub scorenet(channel);
  inference::GRPCInferenceService::Stub inference(channel);
  const auto call = [&] {
    grpc::ClientContext context;
    v1::PredictResponse scores;
    inference::ServerLiveResponse live;
    Check(mode == "idle" ? scorenet.Predict(&context, request, &scores)
                         : inference.ServerLive(&context, {}, &live));
  };
  return Latency(call, std::chrono::milliseconds(1100), seconds, 0.5);
}

}  // namespace
}  // namespace scorenet::bench

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  if (argc != 5) return 1;
  std::cout << scorenet::bench::Measure(argv[1], argv[2], scorenet::bench::ReadRequest(argv[3]),
                                        std::stod(argv[4]))
            << '\n';
}
