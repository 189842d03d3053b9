#pragma once

#include <grpcpp/channel.h>

#include "scorenet/connection.h"

namespace scorenet {

// A channel that balances over the address's servers and retries the unary calls that are safe to repeat.
std::shared_ptr<grpc::Channel> MakeChannel(const std::string& address, const ConnectionOptions& options);

}  // namespace scorenet
