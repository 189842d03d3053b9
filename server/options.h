#pragma once

#include <string>

#include "server/base/status.h"
#include "server/grpc/grpc_server.h"
#include "server/http/http_server.h"
#include "server/service/access.h"

namespace scorenet {

// The server's flags; docs/operations.md describes them.
struct ServerOptions {
  std::string listen = "127.0.0.1:50051";
  std::string data_dir = "scorenet-data";
  std::string database;
  std::string http;
  std::vector<std::string> http_hosts;
  std::string metrics;
  std::string health;
  // 0 means the machine's or the container's limit.
  size_t threads = 0;
  size_t memory_mb = 0;
  double stop_seconds = 8;
  double stall_seconds = 600;
  double reconnect_seconds = 60;
  size_t scratch_mb = 65'536;
  std::string restore;

  // Paths of PEM files.
  std::string tls_cert;
  std::string tls_key;
  std::string tls_client_ca;
  std::string tokens_file;
  std::string admin_token;
  std::string predict_token;
  bool allow_plaintext = false;
  bool allow_unauthenticated = false;
};

// Builds the access rules. It fails, saying how to fix it, if the server would be on a network unprotected.
absl::StatusOr<Access> AccessFor(const ServerOptions& options);

// Reads the TLS files.
absl::StatusOr<GrpcOptions> GrpcOptionsFor(const ServerOptions& options);

// The HTTP port has the TLS and the patience of gRPC's.
HttpOptions HttpOptionsFor(const ServerOptions& options, const GrpcOptions& grpc, size_t threads);

}  // namespace scorenet
