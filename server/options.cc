#include "options.h"

#include <unistd.h>

#include <fstream>
#include <sstream>

#include "scorenet/address.h"

namespace scorenet {
namespace {

// With no path it gives "".
absl::StatusOr<std::string> ReadFile(const std::string& path) {
  if (path.empty()) return "";
  std::ostringstream contents;
  if (contents << std::ifstream(path).rdbuf()) return contents.str();
  return Invalid("cannot read {}, or it is empty", path);
}

}  // namespace

absl::StatusOr<GrpcOptions> GrpcOptionsFor(const ServerOptions& options) {
  const auto time = [](double seconds) {
    return std::chrono::milliseconds(static_cast<int64_t>(seconds * 1000));
  };
  GrpcOptions grpc{.listen = options.listen,
                   .health = options.health,
                   .stop_time = time(options.stop_seconds),
                   .idle_time = time(options.stall_seconds),
                   .connection_time = time(options.reconnect_seconds)};
  ASSIGN_OR_RETURN(grpc.tls.certificate, ReadFile(options.tls_cert));
  ASSIGN_OR_RETURN(grpc.tls.key, ReadFile(options.tls_key));
  ASSIGN_OR_RETURN(grpc.tls.client_authority, ReadFile(options.tls_client_ca));
  return grpc;
}

HttpOptions HttpOptionsFor(const ServerOptions& options, const GrpcOptions& grpc, size_t threads) {
  // Half of the file descriptors stay for gRPC and the store.
  const size_t connections = std::min<size_t>(limits::kHttpConnections, sysconf(_SC_OPEN_MAX) / 2);
  return {{options.http, grpc.tls, threads, connections, grpc.idle_time}, options.http_hosts};
}

absl::StatusOr<Access> AccessFor(const ServerOptions& options) {
  if (options.tls_cert.empty() != options.tls_key.empty() ||
      (options.tls_cert.empty() && !options.tls_client_ca.empty())) {
    return Invalid("TLS needs both --tls-cert and --tls-key");
  }
  Access access;
  if (!options.tls_client_ca.empty()) access.RequireCertificate();
  if (!options.admin_token.empty())
    RETURN_IF_ERROR(access.AddToken(Role::kAdmin, "admin", options.admin_token));
  if (!options.predict_token.empty())
    RETURN_IF_ERROR(access.AddToken(Role::kPredict, "predict", options.predict_token));
  if (!options.tokens_file.empty()) {
    ASSIGN_OR_RETURN(const std::string lines, ReadFile(options.tokens_file));
    RETURN_IF_ERROR(access.AddTokens(lines));
  }
  std::string lacking;
  if (!access.authenticates() && !options.allow_unauthenticated) {
    lacking +=
        " Anyone could call it: set SCORENET_ADMIN_TOKEN or --tokens-file, or waive this with "
        "--allow-unauthenticated.";
  }
  if (options.tls_cert.empty() && !options.allow_plaintext) {
    lacking +=
        " Rows and tokens would travel unencrypted: give --tls-cert and --tls-key, or waive this with "
        "--allow-plaintext.";
  }
  for (const std::string& address : {options.listen, options.http}) {
    if (!lacking.empty() && !address.empty() && !IsLoopback(address))
      return Invalid("refusing to listen on {}, which is not loopback.{}", address, lacking);
  }
  return access;
}

}  // namespace scorenet
