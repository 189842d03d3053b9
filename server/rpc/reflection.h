#pragma once

#include <grpcpp/impl/service_type.h>

#include <memory>
#include <vector>

#include "server/rpc/backend.h"

namespace scorenet {

// gRPC's reflection service, under both of its names, for callers who may predict.
std::vector<std::unique_ptr<grpc::Service>> MakeReflectionServices(Backend& backend);

}  // namespace scorenet
