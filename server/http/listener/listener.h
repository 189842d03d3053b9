#pragma once

#include <chrono>

#include "server/http/listener/connection.h"
#include "server/service/backend.h"
#include "server/service/tls.h"

namespace scorenet {

struct ListenerOptions {
  // HOST:PORT or [IPv6]:PORT.
  std::string address;
  TlsIdentity tls;
  size_t threads = 1;
  size_t max_connections = 64;
  // The longest that a caller may keep the server waiting.
  std::chrono::milliseconds idle_time{};
};

// Accepts HTTP/1.1 connections and hands their requests over. An idle or slow connection holds no other up.
// Destroying it cuts the connections, and waits for their handlers to end.
class Listener {
 public:
  // The backend must outlive it.
  static absl::StatusOr<std::unique_ptr<Listener>> Start(Backend& backend, const ListenerOptions& options,
                                                         RequestHandler handler);
  virtual ~Listener() = default;

  // With the port that was chosen, if the options said 0.
  virtual std::string address() const = 0;
};

}  // namespace scorenet
