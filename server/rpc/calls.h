#pragma once

#include <grpcpp/server_context.h>

#include <functional>

#include "server/base/guarded.h"
#include "server/base/monitor.h"
#include "server/base/status.h"

namespace scorenet {

grpc::Status ToGrpc(const absl::Status& status);

// Runs long `work` on a background thread. Meanwhile this one cancels `monitor` if the call ends, and calls
// `tick` twice a second.
absl::Status RunWatched(grpc::ServerContext& context, Monitor& monitor,
                        const std::function<absl::Status()>& work, const std::function<void()>& tick);

}  // namespace scorenet
