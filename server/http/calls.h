#pragma once

#include "server/http/listener/connection.h"
#include "server/http/routes.h"
#include "server/service/call.h"

namespace scorenet {

// Each admits a request, reads its body and answers it. Neither blocks.
// For Predict, ModelInfer and ServerLive, which hold no thread.
void ServePrediction(Backend& backend, std::shared_ptr<Connection> connection, RouteMatch match);
// For the others, each on a thread of its own.
void ServeBlockingCall(Backend& backend, std::shared_ptr<Connection> connection, RouteMatch match);

// Checks the caller's role, and then the type of the body.
absl::Status BeginCall(Connection& connection, Call& call);
// Replaces the body with what it holds, if it is compressed, and charges that to `memory` as it grows.
absl::Status InflateBody(Connection& connection, const Budgets& budgets, Reservation& memory);
// Answers with the reply or the error. `owner` is kept until that has been sent, so that a server which is
// stopping waits.
void EndCall(Connection& connection, const Call& call, absl::StatusOr<Reply> outcome,
             std::shared_ptr<void> owner);

}  // namespace scorenet
