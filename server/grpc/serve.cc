#include "server/grpc/serve.h"

#include <absl/strings/match.h>

#include <future>

#include "server/base/background.h"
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
    for (const grpc::string_ref& name : certificate->FindPropertyValues("x509_common_name"))
      caller.certificate_names.emplace_back(name.data(), name.size());
  }
  if (kMethods[call.method()].role == Role::kAdmin) caller.address = context.peer();
  return call.Begin(std::move(caller));
}

grpc::Status EndCall(const Call& call, const absl::Status& outcome) {
  call.End(outcome);
  if (outcome.ok()) return grpc::Status::OK;
  // Clients accept 8 KB of trailers by default, and percent-encoding can triple the message.
  constexpr size_t kMaxBytes = 2'000;
  return {static_cast<grpc::StatusCode>(outcome.code()), MessageOf(outcome).substr(0, kMaxBytes)};
}

grpc::Status Serve(Backend& backend, grpc::ServerContext& context, Method method, const CallWork& work) {
  Call call(backend, method);
  call.is_connected = [&context] { return !context.IsCancelled(); };
  const absl::Status admitted = BeginCall(context, call);
  return EndCall(call, admitted.ok() ? CatchExceptions([&] { return work(call); }) : admitted);
}

grpc::Status ServeInBackground(Backend& backend, grpc::ServerContext& context, Method method,
                               const CallWork& work, const std::function<void(const Call&)>& tick) {
  return Serve(backend, context, method, [&](Call& call) {
    std::future<absl::Status> done = std::async(std::launch::async, [&] {
      MoveToBackground();
      return work(call);
    });
    for (size_t periods = 1; done.wait_for(std::chrono::milliseconds(50)) != std::future_status::ready;
         ++periods) {
      if (context.IsCancelled()) call.monitor.Cancel();
      if (tick && periods % 10 == 0) tick(call);
    }
    return done.get();
  });
}

}  // namespace scorenet
