#include "server/rpc/visit.h"

#include <spdlog/spdlog.h>

#include "server/rpc/calls.h"

namespace scorenet {

absl::Status Visit::Enter() {
  if (backend_.metrics != nullptr) start_ = std::chrono::steady_clock::now();
  ASSIGN_OR_RETURN(token_name_, backend_.access.Admit(context_, kMethods[method_].role));
  return absl::OkStatus();
}

grpc::Status Visit::Leave(const absl::Status& outcome) const {
  if (backend_.metrics != nullptr) {
    backend_.metrics->CountCall(
        method_, outcome.code(),
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count());
  }
  return ToGrpc(outcome);
}

grpc::Status Visit::Serve(const std::function<absl::Status()>& work) {
  const absl::Status admitted = Enter();
  return Leave(admitted.ok() ? Guarded(work) : admitted);
}

void Visit::LogChange(std::string_view change) const {
  std::string caller = token_name_.empty() ? "" : "token " + Quoted(token_name_) + " ";
  if (const auto certificate = context_.auth_context()) {
    for (const grpc::string_ref& name : certificate->FindPropertyValues("x509_common_name")) {
      caller += "certificate " + Quoted(std::string_view{name.data(), name.size()}) + " ";
    }
  }
  spdlog::info("{}: {}, by {}at {}", kMethods[method_].name, change,
               caller.empty() ? "an unnamed caller " : caller, context_.peer());
}

}  // namespace scorenet
