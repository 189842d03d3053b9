#pragma once

#include <functional>

#include "server/grpc/idle_watchdog.h"
#include "server/grpc/raw_messages.h"
#include "server/grpc/raw_service.h"
#include "server/grpc/read_gate.h"
#include "server/service/blocking_call.h"

namespace scorenet {

// What all of the gRPC server's calls share. It must outlive them.
struct Transport {
  Backend& backend;
  IdleWatchdog watchdog;
  ReadGate gate;
  RawService service;
};

// Between a gRPC call and the service's Call.
absl::Status BeginCall(const grpc::ServerContext& context, Call& call);
grpc::Status EndCall(const Call& call, const absl::Status& outcome);

// Serves a method of a service, such as "scorenet.v1.Scorenet", with `handler`, whose waits end if the caller
// goes.
void AddSyncMethod(Transport& transport, std::string_view service, Method method,
                   std::function<absl::Status(BlockingCall&)> handler);

}  // namespace scorenet
