#pragma once

#include <grpcpp/server_builder.h>

#include <chrono>

#include "server/service/backend.h"

namespace scorenet {

// Sets the process-wide choices that make gRPC faster. Call it before any thread starts.
void TuneGrpc();

// How much a call that is not being read may send ahead.
size_t WindowBytes(const Budgets& budgets);

// Sets a server's limits, windows and pings. After about `connection_time` a client is asked to connect
// again.
void ConfigureGrpc(const Budgets& budgets, std::chrono::milliseconds connection_time,
                   grpc::ServerBuilder& builder);

}  // namespace scorenet
