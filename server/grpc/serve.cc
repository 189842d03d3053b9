#include "server/grpc/serve.h"

#include "server/base/cancellation.h"
#include "server/base/status.h"

namespace scorenet {
namespace {

std::string_view Authorization(const grpc::ServerContext& context) {
  const auto header = context.client_metadata().find("authorization");
  if (header == context.client_metadata().end()) return {};
  return {header->second.data(), header->second.size()};
}

class SyncCall final : public BlockingCall {
 public:
  SyncCall(Transport& transport, Method method, grpc::ServerContext& context, SyncStream& stream)
      : BlockingCall(transport.backend, method),
        context_(context),
        stream_(stream),
        reading_(transport.watchdog, context),
        writing_(transport.watchdog, context) {}

  absl::Status CheckConnected() const override {
    if (context_.deadline() < std::chrono::system_clock::now())
      return absl::DeadlineExceededError("the deadline has passed");
    return context_.IsCancelled() ? CallerGone() : absl::OkStatus();
  }

  bool Write(const google::protobuf::Message& message, bool is_last) override {
    grpc::ByteBuffer bytes;
    grpc::WriteOptions options;
    if (is_last) options.set_last_message();
    const std::lock_guard lock(write_mutex_);
    return SerializeInto(message, bytes).ok() &&
           writing_.During([&] { return stream_.Write(bytes, options); });
  }

 private:
  absl::StatusOr<bool> ReadInto(google::protobuf::Message& message) override {
    grpc::ByteBuffer bytes;
    const bool has_read = reading_.During([&] { return stream_.Read(&bytes); });
    if (has_read) RETURN_IF_ERROR(Inflate(bytes, call.backend.budgets.max_message_bytes));
    RETURN_IF_ERROR(ReserveForRequest(
        bytes.Length() > limits::kSmallMessageBytes ? kParsedSizeFactor * bytes.Length() : 0));
    if (!has_read) return false;
    message.Clear();
    RETURN_IF_ERROR(ParseInto(bytes, message));
    return true;
  }

  grpc::ServerContext& context_;
  SyncStream& stream_;
  IdleWatchdog::IdleTimer reading_;
  IdleWatchdog::IdleTimer writing_;
  std::mutex write_mutex_;
};

}  // namespace

absl::Status BeginCall(const grpc::ServerContext& context, Call& call) {
  Caller caller{BearerToken(Authorization(context))};
  // The certificate and the peer address are slow to look up, so fetch them only when needed.
  if (call.backend.access.requires_certificate()) {
    const auto certificate = context.auth_context();
    caller.has_certificate = certificate->IsPeerAuthenticated();
    for (const char* property : {"x509_common_name", "x509_subject_alternative_name"}) {
      for (const grpc::string_ref& name : certificate->FindPropertyValues(property))
        caller.certificate_names.emplace_back(name.data(), name.size());
    }
  }
  if (kMethods[call.method()].role == Role::kAdmin) caller.address = context.peer();
  return call.Begin(std::move(caller));
}

grpc::Status EndCall(const Call& call, const absl::Status& outcome) {
  call.End(outcome);
  if (outcome.ok()) return grpc::Status::OK;
  // Clients accept 8 KB of trailers by default, and percent-encoding can triple the message.
  constexpr size_t kMaxBytes = 2'000;
  const std::string message = MessageOf(outcome);
  size_t end = std::min(kMaxBytes, message.size());
  while (end < message.size() && (message[end] & 0xc0) == 0x80) --end;
  return {static_cast<grpc::StatusCode>(outcome.code()), message.substr(0, end)};
}

void AddSyncMethod(Transport& transport, std::string_view service, Method method,
                   std::function<absl::Status(BlockingCall&)> handler) {
  transport.service.AddSync(
      fmt::format("/{}/{}", service, kMethods[method].name),
      [&transport, method, handler = std::move(handler)](grpc::ServerContext& context, SyncStream& stream) {
        SyncCall sync(transport, method, context, stream);
        const CancellationScope scope([&] { return sync.CheckConnected(); });
        const absl::Status admitted = BeginCall(context, sync.call);
        return EndCall(sync.call, admitted.ok() ? CatchExceptions([&] { return handler(sync); }) : admitted);
      });
}

}  // namespace scorenet
