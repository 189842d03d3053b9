#pragma once

#include <grpcpp/server_context.h>

#include <chrono>
#include <functional>

#include "server/rpc/backend.h"

namespace scorenet {

// One call's way through the checks and records that all calls share.
class Visit {
 public:
  Visit(const Backend& backend, const grpc::ServerContext& context, Method method)
      : backend_(backend), context_(context), method_(method) {}

  // Whether the caller may make the call.
  absl::Status Enter();
  grpc::Status Leave(const absl::Status& outcome) const;

  // Both of those, around the work of a synchronous call.
  grpc::Status Serve(const std::function<absl::Status()>& work);

  // Logs a change to a model, with who made it.
  void LogChange(std::string_view change) const;

 private:
  const Backend& backend_;
  const grpc::ServerContext& context_;
  Method method_;
  std::chrono::steady_clock::time_point start_;
  std::string_view token_name_;
};

}  // namespace scorenet
