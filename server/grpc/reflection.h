#pragma once

#include <grpcpp/impl/service_type.h>

#include <memory>
#include <vector>

#include "server/grpc/idle_watchdog.h"
#include "server/service/backend.h"

namespace scorenet {

// The gRPC reflection service, as both v1 and v1alpha. It needs the predict role.
std::vector<std::unique_ptr<grpc::Service>> MakeReflectionServices(Backend& backend, IdleWatchdog& watchdog);

}  // namespace scorenet
