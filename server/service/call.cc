#include "server/service/call.h"

#include <spdlog/spdlog.h>

namespace scorenet {

absl::Status Call::Begin(Caller caller) {
  if (backend.metrics != nullptr) start_ = std::chrono::steady_clock::now();
  caller_ = std::move(caller);
  ASSIGN_OR_RETURN(token_name_, backend.access.Admit(caller_, kMethods[method_].role));
  return absl::OkStatus();
}

void Call::End(const absl::Status& outcome) const {
  if (backend.metrics == nullptr) return;
  backend.metrics->CountCall(
      method_, outcome.code(),
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count());
}

void Call::LogChange(std::string_view change) const {
  std::string who = token_name_.empty() ? "" : "token " + Quoted(token_name_) + " ";
  for (const std::string& name : caller_.certificate_names) who += "certificate " + Quoted(name) + " ";
  spdlog::info("{}: {}, by {}at {}", kMethods[method_].name, change, who.empty() ? "an unnamed caller " : who,
               caller_.address);
}

}  // namespace scorenet
