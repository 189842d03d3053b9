// RunHealth of commands.h. The service's code is linked here and not into the library, as a program that
// has its own copy could not start with a second.

#include "commands.h"
#include "failure.h"
#include "grpc/health/v1/health.grpc.pb.h"
#include "output/terminal.h"
#include "src/channel.h"

namespace scorenet::cli {

void RunHealth(const Client& /*client*/, const Arguments& arguments) {
  grpc::ClientContext context;
  context.set_deadline(std::chrono::system_clock::now() + arguments.connection.timeout);
  grpc::health::v1::HealthCheckResponse response;
  const grpc::Status status =
      grpc::health::v1::Health::NewStub(MakeChannel(arguments.server, arguments.connection))
          ->Check(&context, {}, &response);
  if (!status.ok()) throw Failure("{} does not answer: {}", arguments.server, status.error_message());
  if (response.status() != grpc::health::v1::HealthCheckResponse::SERVING)
    throw Failure("{} is not serving", arguments.server);
  Print(arguments.json ? "{\"status\":\"SERVING\"}\n" : "SERVING\n");
}

}  // namespace scorenet::cli
