#include <future>

#include "grpc/health/v1/health.grpc.pb.h"
#include "support/raw_rpc.h"
#include "support/test_server.h"

namespace scorenet {
namespace {

using Health = grpc::health::v1::Health;
using Request = grpc::health::v1::HealthCheckRequest;
using Response = grpc::health::v1::HealthCheckResponse;

TEST(Health, KnowsTheServerAndItsService) {
  const TestServer server;
  for (const char* request : {"", "service: 'scorenet.v1.Scorenet'"})
    EXPECT_EQ(Must(Call(server.address(), &Health::Stub::Check, request)).status(), Response::SERVING);
  EXPECT_THAT(Call(server.address(), &Health::Stub::Check, "service: 'other'"),
              FailsWith(Code::kNotFound, "service"));

  grpc::ClientContext context;
  Response response;
  ASSERT_TRUE(Health::Stub(ChannelTo(server.address()))
                  .Watch(&context, Parsed<Request>("service: 'other'"))
                  ->Read(&response));
  EXPECT_EQ(response.status(), Response::SERVICE_UNKNOWN);
}

TEST(Health, AWatchHearsOfAStopAndDoesNotHoldItUp) {
  TestServer server({"--stop-seconds", "3600"});
  Health::Stub stub(ChannelTo(server.address()));
  Response response;
  grpc::ClientContext left;
  ASSERT_TRUE(stub.Watch(&left, {})->Read(&response));
  left.TryCancel();

  grpc::ClientContext context;
  const auto watch = stub.Watch(&context, {});
  ASSERT_TRUE(watch->Read(&response));
  EXPECT_EQ(response.status(), Response::SERVING);
  auto stopped = std::async(std::launch::async, [&] { return server.Stop(); });
  ASSERT_TRUE(watch->Read(&response));
  EXPECT_EQ(response.status(), Response::NOT_SERVING);
  EXPECT_FALSE(watch->Read(&response));
  Must(StatusIn(watch->Finish()));
  EXPECT_EQ(stopped.get(), 0);
  server.Start();
}

}  // namespace
}  // namespace scorenet
