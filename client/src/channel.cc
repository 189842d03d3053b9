#include "channel.h"

#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "scorenet/address.h"

namespace scorenet {
namespace {

// Moving an alias or deleting is left out: a repeat could undo what another caller did in between.
std::string ServiceConfig(int attempts) {
  std::string methods;
  for (const char* method : {"Predict", "ListModels", "GetModel", "ListVersions", "GetDrift", "ListHistory",
                             "GetPolicy", "SetThreshold"}) {
    absl::StrAppend(&methods, methods.empty() ? "" : ",",
                    R"({"service": "scorenet.v1.Scorenet", "method": ")", method, R"("})");
  }
  const std::string retries = absl::StrCat(
      R"(, "methodConfig": [{"name": [)", methods, R"(], "retryPolicy": {"maxAttempts": )",
      std::min(attempts, 5),
      R"(, "initialBackoff": "0.05s", "maxBackoff": "1s", "backoffMultiplier": 3, "retryableStatusCodes": ["UNAVAILABLE"]}}])");
  // Watching health takes a replica out of the rotation as soon as it starts to stop.
  return absl::StrCat(
      R"({"loadBalancingConfig": [{"round_robin": {}}], "healthCheckConfig": {"serviceName": ""})",
      attempts > 1 ? retries : "", "}");
}

// gRPC takes a list only of numeric addresses, behind a scheme.
std::string TargetOf(const std::string& address) {
  if (address.find(',') == std::string::npos) return address;
  return address.starts_with('[') ? "ipv6:" + address
                                  : "ipv4:" + absl::StrReplaceAll(address, {{"localhost:", "127.0.0.1:"}});
}

}  // namespace

std::shared_ptr<grpc::Channel> MakeChannel(const std::string& address, const ConnectionOptions& options) {
  grpc::ChannelArguments arguments;
  arguments.SetServiceConfigJSON(ServiceConfig(options.max_attempts));
  arguments.SetMaxReceiveMessageSize(-1);
  // A call is retried only while its request is still held, so that must fit the largest message.
  arguments.SetInt(GRPC_ARG_PER_RPC_RETRY_BUFFER_SIZE, 8 << 20);
  // gRPC's own waits run up to two minutes, long after a restarted server is back.
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 1'000);
  arguments.SetInt(GRPC_ARG_DNS_MIN_TIME_BETWEEN_RESOLUTIONS_MS, 1'000);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, 10'000);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, 10'000);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  // Each client has connections of its own, and so never inherits another's wait to reconnect.
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  // Rows for this machine must not leave it, unencrypted, for a proxy that the environment names.
  if (IsLoopback(address)) arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  // gRPC would look for a whole list of addresses on the certificate. Replicas share theirs, so the first
  // will do.
  const size_t comma = address.find(',');
  if (!options.server_name.empty() || comma != std::string::npos)
    arguments.SetSslTargetNameOverride(!options.server_name.empty() ? options.server_name
                                                                    : address.substr(0, comma));
  const bool tls = options.tls.value_or(!IsLoopback(address) || !options.ca_certificate.empty() ||
                                        !options.certificate.empty());
  const grpc::SslCredentialsOptions identity{options.ca_certificate, options.private_key,
                                             options.certificate};
  // gRPC aborts on half an identity, whereas a channel without credentials fails its calls.
  const bool is_half = options.certificate.empty() != options.private_key.empty();
  return grpc::CreateCustomChannel(TargetOf(address),
                                   is_half ? nullptr
                                   : tls   ? grpc::SslCredentials(identity)
                                           : grpc::InsecureChannelCredentials(),
                                   arguments);
}

}  // namespace scorenet
