#include "server/service/call.h"

#include <spdlog/spdlog.h>

namespace scorenet {
namespace {

// At most a line a second, as overload must not fill the log too.
void LogShed(Method method, const absl::Status& outcome) {
  static std::atomic<size_t> total = 0;
  static std::atomic<std::time_t> last_logged = 0;
  const size_t count = ++total;
  const std::time_t now = std::time(nullptr);
  if (last_logged.exchange(now) != now)
    spdlog::warn("shed a call to {} ({} so far): {}", kMethods[method].name, count, MessageOf(outcome));
}

}  // namespace

Call::~Call() {
  if (is_open_) --backend.open_calls;
}

absl::Status Call::Begin(Caller caller) {
  if (backend.metrics != nullptr) start_ = std::chrono::steady_clock::now();
  caller_ = std::move(caller);
  ASSIGN_OR_RETURN(token_name_, backend.access.Admit(caller_, kMethods[method_].role));
  ++backend.open_calls;
  const Backend::State state = backend.state;
  is_open_ =
      state == Backend::State::kServing || (state == Backend::State::kDraining && !kMethods[method_].is_long);
  if (is_open_) return absl::OkStatus();
  --backend.open_calls;
  return absl::UnavailableError("the server is stopping");
}

void Call::End(const absl::Status& outcome) const {
  if (absl::IsResourceExhausted(outcome)) LogShed(method_, outcome);
  if (backend.metrics == nullptr) return;
  backend.metrics->CountCall(
      method_, outcome.code(),
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count());
}

std::string Call::Who() const {
  std::string who = token_name_.empty() ? "" : "token " + Quoted(token_name_) + " ";
  for (const std::string& name : caller_.certificate_names) who += "certificate " + Quoted(name) + " ";
  return fmt::format("{}at {}", who.empty() ? "an unnamed caller " : who, caller_.address);
}

void Call::LogChange(std::string_view change) const {
  spdlog::info("{}: {}, by {}", kMethods[method_].name, change, Who());
}

absl::StatusOr<Author> Call::AuthorWith(const std::string& note) const {
  if (note.size() > limits::kNoteBytes) return Invalid("a note may have {} bytes", limits::kNoteBytes);
  return Author{Who(), note};
}

}  // namespace scorenet
