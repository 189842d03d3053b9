#pragma once

#include "server/http/listener/listener.h"

namespace scorenet {

struct HttpOptions {
  ListenerOptions listener;
  // The names, besides addresses and localhost, by which callers may reach it.
  std::vector<std::string> hosts;
};

// Serves the calls, the console and /healthz. Destroy it after the backend has drained.
absl::StatusOr<std::unique_ptr<Listener>> ServeApi(Backend& backend, const HttpOptions& options);

// Serves /metrics and /healthz, to anyone.
absl::StatusOr<std::unique_ptr<Listener>> ServeMetrics(Backend& backend, const HttpOptions& options);

}  // namespace scorenet
