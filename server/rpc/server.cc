#include "server/rpc/server.h"

#include <grpcpp/grpcpp.h>
#include <spdlog/spdlog.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "server/base/machine.h"
#include "server/rpc/health.h"
#include "server/rpc/infer_call.h"
#include "server/rpc/inference_service.h"
#include "server/rpc/predict_call.h"
#include "server/rpc/predict_stream.h"
#include "server/rpc/reflection.h"
#include "server/rpc/scorenet_service.h"
#include "server/rpc/unary_call.h"

namespace scorenet {
namespace {

absl::StatusOr<std::shared_ptr<grpc::ServerCredentials>> CredentialsFor(const ServerOptions& options) {
  if (options.tls_cert.empty()) return grpc::InsecureServerCredentials();
  // A certificate is verified in the handshake but demanded by each call, so that health stays open.
  grpc::SslServerCredentialsOptions tls(options.tls_client_ca.empty()
                                            ? GRPC_SSL_DONT_REQUEST_CLIENT_CERTIFICATE
                                            : GRPC_SSL_REQUEST_CLIENT_CERTIFICATE_AND_VERIFY);
  auto& pair = tls.pem_key_cert_pairs.emplace_back();
  ASSIGN_OR_RETURN(pair.cert_chain, ReadFile(options.tls_cert));
  ASSIGN_OR_RETURN(pair.private_key, ReadFile(options.tls_key));
  ASSIGN_OR_RETURN(tls.pem_root_certs, options.tls_client_ca.empty() ? "" : ReadFile(options.tls_client_ca));
  return grpc::SslServerCredentials(tls);
}

absl::StatusOr<std::unique_ptr<Registry>> OpenRegistry(const ServerOptions& options) {
  ASSIGN_OR_RETURN(sql::Connector connector, options.database.empty()
                                                 ? sql::ConnectToSqlite(options.data_dir)
                                                 : sql::ConnectToPostgres(options.database));
  ASSIGN_OR_RETURN(std::unique_ptr<Store> store, Store::Open(std::move(connector)));
  return Registry::Open(std::move(store));
}

std::chrono::milliseconds FromSeconds(double seconds) {
  return std::chrono::milliseconds(static_cast<int64_t>(seconds * 1000));
}

void Configure(size_t memory_bytes, grpc::ServerBuilder& builder) {
  // By default a second server would share the port, and get half of the calls.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  // A message of empty rows takes about 30 times its size once it is parsed.
  builder.SetMaxReceiveMessageSize(
      static_cast<int>(std::clamp(memory_bytes / 32, 4 * limits::kMegabyte, limits::kMessageBytes)));
  // Older gRPC inflates a message, up to a thousandfold, before it looks at its size.
  for (const auto algorithm : {GRPC_COMPRESS_DEFLATE, GRPC_COMPRESS_GZIP})
    builder.SetCompressionAlgorithmSupportStatus(algorithm, false);
  // Pings find a client that has vanished, which would otherwise hold its stream for good.
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, 30'000);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, 20'000);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, 5'000);
  builder.AddChannelArgument(GRPC_ARG_MAX_CONCURRENT_STREAMS, 1'024);
  builder.AddChannelArgument(GRPC_ARG_ENABLE_CHANNELZ, 0);
  grpc::ResourceQuota quota;
  quota.SetMaxThreads(limits::kBlockingCalls).Resize(std::max(memory_bytes / 4, 2 * limits::kMessageBytes));
  builder.SetResourceQuota(quota);
}

// gRPC would replace the socket file of a server that is running.
bool IsSocketInUse(const std::string& address) {
  if (!address.starts_with("unix:")) return false;
  sockaddr_un name{.sun_family = AF_UNIX};
  address.copy(name.sun_path, sizeof(name.sun_path) - 1, sizeof("unix:") - 1);
  const int probe = socket(AF_UNIX, SOCK_STREAM, 0);
  const bool answers = connect(probe, reinterpret_cast<const sockaddr*>(&name), sizeof(name)) == 0;
  close(probe);
  return answers;
}

absl::Status CannotListen(const std::string& address) {
  return Error(absl::StatusCode::kUnavailable,
               "cannot listen on {}: another server has the port, the address is not HOST:PORT, "
               "or the TLS certificate and key are not a matching PEM pair",
               address);
}

class RunningServer final : public Server {
 public:
  RunningServer(std::unique_ptr<Registry> registry, Access access, size_t threads, size_t memory_bytes,
                const ServerOptions& options)
      : stop_time_(FromSeconds(options.stop_seconds)),
        registry_(std::move(registry)),
        backend_(*registry_, std::move(access), threads, memory_bytes, FromSeconds(options.stall_seconds)) {}

  ~RunningServer() override {
    if (server_ == nullptr) return;
    health_.TurnOff();
    probed_health_.TurnOff();
    server_->Shutdown(std::chrono::system_clock::now() + stop_time_);
    if (probes_ != nullptr) probes_->Shutdown(std::chrono::system_clock::now());
    if (probe_queues_) probe_queues_->Stop();
    queues_->Stop();
  }

  absl::Status Listen(const ServerOptions& options, size_t memory_bytes) {
    if (IsSocketInUse(options.listen)) return CannotListen(options.listen);
    ASSIGN_OR_RETURN(const auto credentials, CredentialsFor(options));
    if (!options.metrics.empty()) {
      ASSIGN_OR_RETURN(backend_.metrics, Metrics::Serve(options.metrics, backend_));
    }
    grpc::ServerBuilder builder;
    Configure(memory_bytes, builder);
    int port = 0;
    builder.AddListeningPort(options.listen, credentials, &port);
    builder.RegisterService(&scorenet_).RegisterService(&inference_).RegisterService(&health_);
    for (const auto& service : reflection_) builder.RegisterService(service.get());
    queues_.emplace(builder, backend_.scorers.size());
    server_ = builder.BuildAndStart();
    if (server_ == nullptr) return CannotListen(options.listen);
    address_ = options.listen.ends_with(":0")
                   ? options.listen.substr(0, options.listen.size() - 1) + std::to_string(port)
                   : options.listen;
    queues_->Start([this](grpc::ServerCompletionQueue& queue) {
      UnaryCall<PredictCall>::Await(*queues_, queue, predict_, backend_);
      AwaitPredictStream(*queues_, queue, scorenet_, backend_);
      UnaryCall<InferCall>::Await(*queues_, queue, infer_, backend_);
      UnaryCall<LiveCall>::Await(*queues_, queue, live_, backend_);
      health_.Await(*queues_, queue);
    });
    return options.health.empty() ? absl::OkStatus() : ListenForProbes(options.health);
  }

  const std::string& address() const override { return address_; }

 private:
  // Kubernetes' probes cannot speak TLS, so they get a port that has nothing but health.
  absl::Status ListenForProbes(const std::string& address) {
    grpc::ServerBuilder builder;
    builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
    builder.SetMaxReceiveMessageSize(1024);
    builder.AddListeningPort(address, grpc::InsecureServerCredentials()).RegisterService(&probed_health_);
    probe_queues_.emplace(builder, 1);
    probes_ = builder.BuildAndStart();
    if (probes_ == nullptr) return CannotListen(address);
    probe_queues_->Start(
        [this](grpc::ServerCompletionQueue& queue) { probed_health_.Await(*probe_queues_, queue); });
    return absl::OkStatus();
  }

  std::chrono::milliseconds stop_time_;
  std::unique_ptr<Registry> registry_;
  Backend backend_;
  ScorenetService scorenet_{backend_};
  InferenceService inference_{backend_};
  std::vector<std::unique_ptr<grpc::Service>> reflection_ = MakeReflectionServices(backend_);
  HealthService health_;
  HealthService probed_health_;
  AwaitRaw predict_ = AwaitOn(scorenet_, &ScorenetService::RequestPredict);
  AwaitRaw infer_ = AwaitOn(inference_, &InferenceService::RequestModelInfer);
  AwaitRaw live_ = AwaitOn(inference_, &InferenceService::RequestServerLive);
  std::optional<CallQueues> queues_;
  std::optional<CallQueues> probe_queues_;
  std::unique_ptr<grpc::Server> server_;
  std::unique_ptr<grpc::Server> probes_;
  std::string address_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Server>> Server::Start(const ServerOptions& options) {
  ASSIGN_OR_RETURN(Access access, AccessFor(options));
  ASSIGN_OR_RETURN(std::unique_ptr<Registry> registry, OpenRegistry(options));
  const size_t models = registry->LiveVersions().size();
  const Machine machine = ReadMachine();
  const size_t threads = options.threads != 0 ? options.threads : machine.cpus;
  const size_t memory_bytes =
      options.memory_mb != 0 ? options.memory_mb * limits::kMegabyte : machine.memory_bytes;
  auto server =
      std::make_unique<RunningServer>(std::move(registry), std::move(access), threads, memory_bytes, options);
  RETURN_IF_ERROR(server->Listen(options, memory_bytes));
  spdlog::info("serving {} models on {} with {} threads and {} MB", models, server->address(), threads,
               memory_bytes / limits::kMegabyte);
  return server;
}

}  // namespace scorenet
