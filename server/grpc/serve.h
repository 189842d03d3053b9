#pragma once

#include <grpcpp/server_context.h>

#include <functional>

#include "server/service/call.h"

namespace scorenet {

// Begin and end the service's Call for a gRPC call: pass on the credentials, and convert the status.

absl::Status BeginCall(const grpc::ServerContext& context, Call& call);
grpc::Status EndCall(const Call& call, const absl::Status& outcome);

using CallWork = std::function<absl::Status(Call&)>;

// Runs a synchronous call's work between BeginCall and EndCall.
grpc::Status Serve(Backend& backend, grpc::ServerContext& context, Method method, const CallWork& work);

// The same for long work, which runs on a background thread. Meanwhile this one cancels the call's monitor if
// the caller goes, and calls `tick` twice a second.
grpc::Status ServeInBackground(Backend& backend, grpc::ServerContext& context, Method method,
                               const CallWork& work, const std::function<void(const Call&)>& tick = nullptr);

}  // namespace scorenet
