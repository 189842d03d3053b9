#pragma once

#include <memory>
#include <string>

#include "server/service/metrics.h"

namespace scorenet {

// Serves GET /metrics on a thread of its own, until it is destroyed. An idle or slow connection holds no
// other up.
class MetricsServer {
 public:
  // `address` is IP:PORT or [IPv6]:PORT. The metrics must outlive the server.
  static absl::StatusOr<std::unique_ptr<MetricsServer>> Start(const std::string& address,
                                                              const Metrics& metrics);
  virtual ~MetricsServer() = default;
};

}  // namespace scorenet
