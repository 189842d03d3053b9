#pragma once

#include <chrono>
#include <functional>

#include "server/base/job_monitor.h"
#include "server/service/backend.h"

namespace scorenet {

// One call, from any transport: it checks the caller's access, counts the call in the metrics and logs
// changes.
class Call {
 public:
  Call(Backend& shared, Method method) : backend(shared), method_(method) {}
  ~Call();
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;

  // Fails unless the caller may make the call. End must follow either way.
  absl::Status Begin(Caller caller);
  void End(const absl::Status& outcome) const;

  // Logs a change to a model, with who made it.
  void LogChange(std::string_view change) const;

  // The caller, for the history. It fails if the note is too long.
  absl::StatusOr<Author> AuthorWith(const std::string& note) const;

  Method method() const { return method_; }

  Backend& backend;
  // For a long call: the transport reads the progress from it, and cancels it when the caller goes.
  JobMonitor monitor;
  // Whether the client is still connected. A cancelled stream ends just as a complete one does, so check this
  // before storing anything.
  std::function<bool()> is_connected;

 private:
  std::string Who() const;

  Method method_;
  bool is_open_ = false;
  Caller caller_;
  std::string_view token_name_;
  std::chrono::steady_clock::time_point start_;
};

}  // namespace scorenet
