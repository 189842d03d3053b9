#pragma once

#include <grpcpp/impl/service_type.h>

#include <memory>
#include <vector>

#include "server/grpc/idle_watchdog.h"
#include "server/service/backend.h"

namespace scorenet {

// gRPC's reflection service, under both of its names, for callers who may predict.
std::vector<std::unique_ptr<grpc::Service>> MakeReflectionServices(Backend& backend, IdleWatchdog& watchdog);

}  // namespace scorenet
