#include "server/http/calls.h"

#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

#include "server/http/guards.h"
#include "server/http/listener/errors.h"
#include "server/service/inflate.h"

namespace scorenet {

absl::Status BeginCall(Connection& connection, Call& call) {
  RETURN_IF_ERROR(call.Begin(connection.Identify(kMethods[call.method()].role == Role::kAdmin)));
  return connection.verb() == "POST" ? CheckContentType(connection) : absl::OkStatus();
}

absl::Status InflateBody(Connection& connection, const Budgets& budgets, Reservation& memory) {
  const std::string_view encoding = connection.Header("Content-Encoding");
  if (encoding.empty() || encoding == "identity") return absl::OkStatus();
  if (encoding != "gzip" && encoding != "deflate")
    return WithHttpStatus(415,
                          Invalid("a body may be compressed with gzip or deflate, not {}", Quoted(encoding)));
  const std::string compressed = std::exchange(connection.body(), {});
  google::protobuf::io::ArrayInputStream stream(compressed.data(), static_cast<int>(compressed.size()));
  const absl::Status status = InflateInto(stream, budgets.max_message_bytes, [&](std::string_view piece) {
    connection.body() += piece;
    return memory.Resize(2 * connection.body().size(), "this request");
  });
  return connection.body().size() + limits::kMegabyte > budgets.max_message_bytes && !status.ok()
             ? WithHttpStatus(413, status)
             : status;
}

void EndCall(Connection& connection, const Call& call, absl::StatusOr<Reply> outcome,
             std::shared_ptr<void> owner) {
  call.End(outcome.status());
  connection.Send(outcome.ok() ? *std::move(outcome) : ErrorReply(outcome.status()),
                  [owner = std::move(owner)](const absl::Status& /*sent*/) {});
}

}  // namespace scorenet
