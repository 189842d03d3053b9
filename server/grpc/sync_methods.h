#pragma once

#include "server/grpc/serve.h"

namespace scorenet {

constexpr std::string_view kScorenetService = "scorenet.v1.Scorenet";
constexpr std::string_view kInferenceService = "inference.GRPCInferenceService";

// Binds every method but the predictions and the health check, which are served from the completion queues.
void AddSyncMethods(Transport& transport);

// gRPC's reflection service, under both of its names.
void AddReflection(Transport& transport);

}  // namespace scorenet
