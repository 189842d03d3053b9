#pragma once

#include <chrono>
#include <memory>
#include <string>

#include "server/service/backend.h"
#include "server/service/tls.h"

namespace scorenet {

struct GrpcOptions {
  std::string listen;
  // Another address, with only the health check and no TLS, or "".
  std::string health;
  TlsIdentity tls;
  std::chrono::milliseconds stop_time{};
  // How long a stream may wait for its caller.
  std::chrono::milliseconds idle_time{};
  // After about this long a client is asked to connect again.
  std::chrono::milliseconds connection_time{};
};

// Serves the backend over gRPC. Destroying it stops it gracefully: health turns to NOT_SERVING, calls under
// way get `stop_time` to finish, and the rest are cancelled.
class GrpcServer {
 public:
  // Returns once calls are answered. The backend must outlive the server.
  static absl::StatusOr<std::unique_ptr<GrpcServer>> Start(Backend& backend, const GrpcOptions& options);
  virtual ~GrpcServer() = default;

  // With the port that was chosen, if the options said 0.
  virtual const std::string& address() const = 0;
};

}  // namespace scorenet
