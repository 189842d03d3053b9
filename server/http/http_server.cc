#include "server/http/http_server.h"

#include "scorenet/address.h"
#include "server/http/calls.h"
#include "server/http/guards.h"
#include "server/http/listener/errors.h"
#include "server/http/pages.h"
#include "server/service/handlers.h"

namespace scorenet {
namespace {

void SendReply(Connection& connection, Reply reply) {
  connection.Send(std::move(reply), [](const absl::Status& /*sent*/) {});
}

std::string_view PathOf(const Connection& connection) {
  return connection.target().substr(0, connection.target().find('?'));
}

// Answers a request that is no call: with the health, with `page` if there is one, or with an error.
void ServePage(const Backend& backend, Connection& connection, std::optional<Reply> page,
               std::string_view allowed) {
  if (PathOf(connection) == "/healthz") {
    page = backend.state == Backend::State::kServing
               ? Reply{.body = R"({"serving": true})"}
               : ErrorReply(absl::UnavailableError("the server is stopping"));
  }
  if (page && (connection.verb() == "GET" || connection.verb() == "HEAD"))
    return SendReply(connection, *std::move(page));
  if (page) allowed = "GET, HEAD";
  if (allowed.empty())
    return SendReply(connection, ErrorReply(Error(absl::StatusCode::kNotFound, "there is nothing at {}",
                                                  Quoted(PathOf(connection)))));
  Reply reply = ErrorReply(WithHttpStatus(405, Invalid("this path takes {}", allowed)));
  reply.headers = fmt::format("Allow: {}\r\n", allowed);
  SendReply(connection, std::move(reply));
}

absl::StatusOr<std::unique_ptr<Listener>> Listen(Backend& backend, const HttpOptions& options,
                                                 bool checks_host, const RequestHandler& serve) {
  SiteGuard guard{checks_host, options.hosts};
  const std::string& address = options.listener.address;
  guard.names.push_back(address);
  return Listener::Start(backend, options.listener, [guard, serve](std::shared_ptr<Connection> connection) {
    const absl::Status checked = guard.Check(*connection);
    checked.ok() ? serve(std::move(connection)) : SendReply(*connection, ErrorReply(checked));
  });
}

}  // namespace

absl::StatusOr<std::unique_ptr<Listener>> ServeApi(Backend& backend, const HttpOptions& options) {
  // With TLS, another site's name fails on the certificate. A container's port may be published on loopback
  // alone.
  const bool checks_host = options.listener.tls.certificate.empty() &&
                           (IsLoopback(options.listener.address) || !backend.access.authenticates());
  return Listen(backend, options, checks_host, [&backend](std::shared_ptr<Connection> connection) {
    RouteMatch match = MatchRoute(connection->verb(), connection->target());
    if (match.route == nullptr)
      return ServePage(backend, *connection, PageAt(PathOf(*connection)), match.allowed);
    const auto serve = BlockingHandlers().contains(match.route->method) ? ServeBlockingCall : ServePrediction;
    serve(backend, std::move(connection), std::move(match));
  });
}

absl::StatusOr<std::unique_ptr<Listener>> ServeMetrics(Backend& backend, const HttpOptions& options) {
  return Listen(backend, options, IsLoopback(options.listener.address),
                [&backend](const std::shared_ptr<Connection>& connection) {
                  std::optional<Reply> page;
                  if (PathOf(*connection) == "/metrics")
                    page = Reply{.content_type = "text/plain; version=0.0.4; charset=utf-8",
                                 .body = backend.metrics->Text()};
                  ServePage(backend, *connection, std::move(page), "");
                });
}

}  // namespace scorenet
