#include "server/grpc/grpc_server.h"

#include <grpc/grpc.h>
#include <grpcpp/grpcpp.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "server/grpc/health.h"
#include "server/grpc/predict_stream.h"
#include "server/grpc/settings.h"
#include "server/grpc/sync_methods.h"
#include "server/grpc/unary_call.h"

namespace scorenet {
namespace {

std::shared_ptr<grpc::ServerCredentials> CredentialsFor(const TlsIdentity& options) {
  if (options.certificate.empty()) return grpc::InsecureServerCredentials();
  // Client certificates are verified in the handshake but required per call, so health checks need none.
  grpc::SslServerCredentialsOptions tls(options.client_authority.empty()
                                            ? GRPC_SSL_DONT_REQUEST_CLIENT_CERTIFICATE
                                            : GRPC_SSL_REQUEST_CLIENT_CERTIFICATE_AND_VERIFY);
  tls.pem_key_cert_pairs.push_back({options.key, options.certificate});
  tls.pem_root_certs = options.client_authority;
  return grpc::SslServerCredentials(tls);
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

class RunningServer final : public GrpcServer {
 public:
  RunningServer(Backend& backend, const GrpcOptions& options)
      : stop_time_(options.stop_time),
        transport_{backend, IdleWatchdog(options.idle_time),
                   ReadGate(backend.budgets, backend.scorers.size())} {}

  ~RunningServer() override {  // NOLINT(bugprone-exception-escape): every watch is owned by a shared_ptr
    if (server_ == nullptr) return;
    health_.TurnOff();
    probed_health_.TurnOff();
    transport_.backend.Drain(std::chrono::steady_clock::now() + stop_time_);
    // The last answers are still on their way to the sockets.
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    // A graceful shutdown gives CANCELLED to calls that cross it, which no client retries. Closing the
    // connections first gives those UNAVAILABLE.
    grpc_server_cancel_all_calls(server_->c_server());
    server_->Shutdown(std::chrono::system_clock::now());
    if (probes_ != nullptr) probes_->Shutdown(std::chrono::system_clock::now());
    if (probe_queues_) probe_queues_->Stop();
    queues_->Stop();
  }

  absl::Status Listen(const GrpcOptions& options) {
    if (IsSocketInUse(options.listen)) return CannotListen(options.listen);
    grpc::ServerBuilder builder;
    ConfigureGrpc(transport_.backend.budgets, options.connection_time, builder);
    int port = 0;
    builder.AddListeningPort(options.listen, CredentialsFor(options.tls), &port);
    AddSyncMethods(transport_);
    AddReflection(transport_);
    const auto add = [this](std::string_view service, const char* method) {
      return transport_.service.AddAsync(fmt::format("/{}/{}", service, method));
    };
    const int predict = add(kScorenetService, "Predict");
    const int stream = add(kScorenetService, "PredictStream");
    const int infer = add(kInferenceService, "ModelInfer");
    const int live = add(kInferenceService, "ServerLive");
    builder.RegisterService(&transport_.service).RegisterService(&health_);
    queues_.emplace(builder, transport_.backend.scorers.size());
    server_ = builder.BuildAndStart();
    if (server_ == nullptr) return CannotListen(options.listen);
    address_ = options.listen.ends_with(":0")
                   ? options.listen.substr(0, options.listen.size() - 1) + std::to_string(port)
                   : options.listen;
    queues_->Start([=, this](grpc::ServerCompletionQueue& queue) {
      UnaryCall<MethodNamed("Predict"), v1::PredictRequest, v1::PredictResponse>::Await(*queues_, queue,
                                                                                        transport_, predict);
      AwaitPredictStream(*queues_, queue, transport_, stream);
      UnaryCall<MethodNamed("ModelInfer"), inference::ModelInferRequest,
                inference::ModelInferResponse>::Await(*queues_, queue, transport_, infer);
      UnaryCall<MethodNamed("ServerLive"), inference::ServerLiveRequest,
                inference::ServerLiveResponse>::Await(*queues_, queue, transport_, live);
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
  Transport transport_;
  HealthService health_;
  HealthService probed_health_;
  std::optional<CallQueues> queues_;
  std::optional<CallQueues> probe_queues_;
  std::unique_ptr<grpc::Server> server_;
  std::unique_ptr<grpc::Server> probes_;
  std::string address_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<GrpcServer>> GrpcServer::Start(Backend& backend, const GrpcOptions& options) {
  auto server = std::make_unique<RunningServer>(backend, options);
  RETURN_IF_ERROR(server->Listen(options));
  return server;
}

}  // namespace scorenet
