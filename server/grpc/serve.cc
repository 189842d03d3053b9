#include "server/grpc/serve.h"

#include <absl/strings/match.h>

#include <future>

#include "server/base/background.h"
#include "server/base/cancellation.h"
#include "server/base/status.h"

namespace scorenet {
namespace {

std::string_view BearerToken(const grpc::ServerContext& context) {
  constexpr size_t kPrefix = sizeof("Bearer ") - 1;
  const auto header = context.client_metadata().find("authorization");
  if (header == context.client_metadata().end()) return {};
  const grpc::string_ref value = header->second;
  if (!absl::StartsWithIgnoreCase({value.data(), value.size()}, "Bearer ")) return {};
  return {value.data() + kPrefix, value.size() - kPrefix};
}

}  // namespace

absl::Status BeginCall(const grpc::ServerContext& context, Call& call) {
  Caller caller{BearerToken(context)};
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

SyncCall::SyncCall(Transport& transport, Method method, grpc::ServerContext& context, SyncStream& stream)
    : call(transport.backend, method),
      context_(context),
      stream_(stream),
      reading_(transport.watchdog, context),
      writing_(transport.watchdog, context),
      memory_(transport.backend.budgets.memory) {
  call.is_connected = [this] { return CheckConnected().ok(); };
}

absl::Status SyncCall::CheckConnected() const {
  if (context_.deadline() < std::chrono::system_clock::now())
    return absl::DeadlineExceededError("the deadline has passed");
  return context_.IsCancelled() ? absl::CancelledError("the call was cancelled") : absl::OkStatus();
}

absl::StatusOr<bool> SyncCall::ReadInto(google::protobuf::Message& message) {
  grpc::ByteBuffer bytes;
  const bool has_read = reading_.During([&] { return stream_.Read(&bytes); });
  memory_.Force(0);
  if (!has_read) return false;
  RETURN_IF_ERROR(Inflate(bytes, call.backend.budgets.max_message_bytes));
  // A job that is under way waits a while for memory, as failing would lose all that it has sent.
  const size_t size = bytes.Length() > kSmallMessageBytes ? kParsedSizeFactor * bytes.Length() : 0;
  for (int waits = 0; waits < 200 && !memory_.TryResize(size) && CheckConnected().ok(); ++waits)
    std::this_thread::sleep_for(kCancellationPeriod);
  RETURN_IF_ERROR(memory_.Resize(size, "this request"));
  message.Clear();
  RETURN_IF_ERROR(ParseInto(bytes, message));
  return true;
}

bool SyncCall::Write(const google::protobuf::Message& message, bool is_last) {
  grpc::ByteBuffer bytes;
  grpc::WriteOptions options;
  if (is_last) options.set_last_message();
  const std::lock_guard lock(write_mutex_);
  return SerializeInto(message, bytes).ok() && writing_.During([&] { return stream_.Write(bytes, options); });
}

absl::Status SyncCall::InBackground(const std::function<absl::Status()>& work,
                                    const std::function<void()>& tick) {
  std::future<absl::Status> done = std::async(std::launch::async, [&] {
    MoveToBackground();
    const CancellationScope scope([this] { return CheckConnected(); });
    return work();
  });
  for (size_t periods = 1; done.wait_for(kCancellationPeriod) != std::future_status::ready; ++periods) {
    if (!CheckConnected().ok()) call.monitor.Cancel();
    if (tick && periods % 10 == 0) tick();
  }
  return done.get();
}

void AddSyncMethod(Transport& transport, std::string_view service, Method method,
                   std::function<absl::Status(SyncCall&)> handler) {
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
