#include "server/http/listener/beast_connection.h"

#include <poll.h>

#include <boost/asio/dispatch.hpp>
#include <boost/asio/post.hpp>

#include "server/http/listener/errors.h"
#include "server/table/unicode.h"

namespace scorenet {
namespace {

namespace http = boost::beast::http;
using boost::system::error_code;
using namespace std::chrono_literals;

// Longer than the 60 seconds of common load balancers, so that they are the ones to close.
constexpr auto kKeepAliveTime = 75s;
// A request or an answer may fall this far behind the slowest rate.
constexpr auto kSlackTime = 20s;
constexpr size_t kSlowestBytesPerSecond = 4'096;
constexpr size_t kLargestRead = 65'536;

std::string_view View(boost::beast::string_view text) { return {text.data(), text.size()}; }

// With this much spare capacity, a JSON body is parsed in place.
constexpr size_t kBodyPadding = 64;

absl::Status TooLarge(size_t max_bytes) {
  return WithHttpStatus(413, Exhausted("a request's body may have {} bytes", max_bytes));
}

}  // namespace

BeastConnection::BeastConnection(Socket::Tcp tcp, asio::ssl::context* tls, Backend& backend,
                                 const RequestHandler& handler, Clock::duration idle_time)
    : socket_(std::move(tcp), tls),
      backend_(backend),
      handler_(handler),
      idle_time_(idle_time),
      memory_(backend.budgets.memory) {}

void BeastConnection::Start() {
  StartClock();
  socket_.Handshake([self = shared_from_this()](error_code error, size_t /*bytes*/) {
    error ? self->Abort() : self->AwaitRequest();
  });
}

void BeastConnection::StartClock() {
  deadline_ = Clock::now() + std::min<Clock::duration>(idle_time_, kSlackTime);
}

void BeastConnection::NoteProgress(size_t bytes) {
  const Clock::time_point earned = deadline_ + bytes * (1'000'000us / kSlowestBytesPerSecond);
  StartClock();
  deadline_ = std::min(deadline_, earned);
}

void BeastConnection::AwaitRequest() {
  parser_.emplace();
  parser_->header_limit(limits::kHttpHeadBytes);
  // ReadBody checks the size, as each route has its own limit.
  parser_->body_limit(UINT64_MAX);
  is_idle_ = true;
  has_asked_for_body_ = has_sent_head_ = false;
  head_bytes_ = body_bytes_ = 0;
  if (buffer_.capacity() > kLargestRead / 4) buffer_.shrink_to_fit();
  deadline_ = Clock::now() + std::min<Clock::duration>(idle_time_, kKeepAliveTime);
  ReadHead();
}

void BeastConnection::ReadHead() {
  if (is_aborted_) return;
  const absl::Status parsed = Parse();
  if (parsed.ok() && !parser_->is_header_done())
    return Receive([this](const absl::Status& status) { status.ok() ? ReadHead() : Abort(); });
  is_idle_ = false;
  deadline_ = Clock::time_point::max();
  parsed.ok() ? handler_(shared_from_this()) : Send(ErrorReply(parsed), [](const absl::Status& /*sent*/) {});
}

absl::Status BeastConnection::Parse() {
  if (buffer_.size() == 0 || parser_->is_done()) return absl::OkStatus();
  error_code error;
  const bool is_head = !parser_->is_header_done();
  size_t used = 0;
  // Setting aside the whole announced body can fail.
  RETURN_IF_ERROR(CatchExceptions([&] {
    if (!is_head && body_bytes_ == 0) body().reserve(parser_->content_length().value_or(0) + kBodyPadding);
    used = parser_->put(buffer_.data(), error);
    return absl::OkStatus();
  }));
  buffer_.consume(used);
  if (is_head) head_bytes_ += used;
  // Beast's own limit holds only for each piece. What it leaves unread is the start of a header, or of a
  // chunk's.
  const size_t pending = error == http::error::need_more ? buffer_.size() : 0;
  if (error == http::error::header_limit || (is_head ? head_bytes_ : 0) + pending > limits::kHttpHeadBytes)
    return WithHttpStatus(431, Exhausted("a request's headers may have {} bytes", limits::kHttpHeadBytes));
  if (!error || error == http::error::need_more) return absl::OkStatus();
  return Invalid(
      "the request is not HTTP/1.1: {}. This port does not serve gRPC, nor TLS unless it has a certificate",
      error.message());
}

void BeastConnection::Receive(Done done) {
  const size_t size = body_bytes_ > 0 ? kLargestRead : kLargestRead / 16;
  socket_.ReadSome(buffer_.prepare(size),
                   [self = shared_from_this(), done = std::move(done)](error_code error, size_t bytes) {
                     self->buffer_.commit(bytes);
                     self->NoteProgress(bytes);
                     done(error ? CallerGone() : absl::OkStatus());
                   });
}

// Queued even on the socket's own thread, as is Send. Under load the connections then read, score and write
// in rounds, and each step finds its code and weights still in the cache.
void BeastConnection::ReadBody(size_t max_bytes, size_t enough, Done done) {
  asio::post(socket_.tcp().get_executor(),
             [this, self = shared_from_this(), max_bytes, enough, done = std::move(done)] {
               if (parser_->content_length().value_or(0) > max_bytes) return done(TooLarge(max_bytes));
               parser_->eager(true);
               StartClock();
               if (std::exchange(has_asked_for_body_, true) || is_body_whole() ||
                   !EqualsInAnyCase(Header("Expect"), "100-continue"))
                 return ContinueBody(max_bytes, enough, done);
               head_ = "HTTP/1.1 100 Continue\r\n\r\n";
               Write([=, this](const absl::Status& status) {
                 status.ok() ? ContinueBody(max_bytes, enough, done) : done(status);
               });
             });
}

void BeastConnection::ContinueBody(size_t max_bytes, size_t enough, const Done& done) {
  const size_t before = body().size();
  absl::Status status = Parse();
  body_bytes_ += body().size() - before;
  if (body_bytes_ > max_bytes) status.Update(TooLarge(max_bytes));
  // Only what has arrived is charged, so a slow caller cannot hold memory by announcing a large body.
  if (body().size() > limits::kSmallMessageBytes)
    status.Update(memory_.Resize(body().size(), "this request"));
  if (status.ok() && !is_body_whole() && body().size() < enough)
    return Receive([=, this](const absl::Status& received) {
      received.ok() ? ContinueBody(max_bytes, enough, done) : done(received);
    });
  deadline_ = Clock::time_point::max();
  done(status);
}

void BeastConnection::WriteHead(const Reply& reply, std::string_view framing) {
  keeps_alive_ = is_body_whole() && parser_->get().version() == 11 && parser_->keep_alive() &&
                 backend_.state == Backend::State::kServing;
  has_sent_head_ = true;
  fmt::format_to(std::back_inserter(head_),
                 "HTTP/1.1 {} {}\r\nContent-Type: {}\r\nCache-Control: no-store\r\nX-Content-Type-Options: "
                 "nosniff\r\n{}{}{}\r\n",
                 reply.status, View(http::obsolete_reason(http::int_to_status(reply.status))),
                 reply.content_type, framing, reply.headers, keeps_alive_ ? "" : "Connection: close\r\n");
}

void BeastConnection::Send(Reply reply, Done done) {
  asio::post(socket_.tcp().get_executor(),
             [this, self = shared_from_this(), reply = std::move(reply), done = std::move(done)]() mutable {
               WriteHead(reply, fmt::format("Content-Length: {}\r\n", reply.body.size()));
               if (verb() != "HEAD") payload_ = std::move(reply.body);
               std::string().swap(body());
               memory_.Force(payload_.size() > limits::kSmallMessageBytes ? payload_.size() : 0);
               FinishAnswer(done);
             });
}

void BeastConnection::SendPiece(std::string_view content_type, std::string_view piece, Done done) {
  asio::dispatch(socket_.tcp().get_executor(), [this, self = shared_from_this(), content_type, piece,
                                                done = std::move(done)] {
    // HTTP/1.0, which some proxies speak, has no chunks.
    const bool is_chunked = parser_->get().version() == 11;
    if (!has_sent_head_)
      WriteHead({.content_type = content_type}, is_chunked ? "Transfer-Encoding: chunked\r\n" : "");
    payload_ = is_chunked ? fmt::format("{:x}\r\n{}\r\n", piece.size(), piece) : std::string(piece);
    if (piece.empty()) return FinishAnswer(done);
    StartClock();
    Write([this, done](const absl::Status& status) {
      deadline_ = Clock::time_point::max();
      done(status);
    });
  });
}

void BeastConnection::FinishAnswer(const Done& done) {
  StartClock();
  Write([this, done](const absl::Status& status) {
    memory_.Force(0);
    done(status);
    if (!status.ok()) return Abort();
    if (keeps_alive_) return AwaitRequest();
    // Closing on unread bytes would reset the connection, and could lose the answer.
    shutdown(descriptor_, SHUT_WR);
    is_idle_ = true;
    StartClock();
    DiscardUntilClosed();
  });
}

void BeastConnection::Write(Done done, size_t sent) {
  if (sent == head_.size() + payload_.size()) {
    head_.clear();
    std::string().swap(payload_);
    return done(absl::OkStatus());
  }
  const std::array<asio::const_buffer, 2> rest = {
      asio::buffer(head_) + sent, asio::buffer(payload_) + (sent - std::min(sent, head_.size()))};
  socket_.WriteSome(rest, [self = shared_from_this(), done = std::move(done), sent](error_code error,
                                                                                    size_t bytes) mutable {
    self->NoteProgress(bytes);
    error ? done(CallerGone()) : self->Write(std::move(done), sent + bytes);
  });
}

void BeastConnection::DiscardUntilClosed() {
  buffer_.clear();
  socket_.ReadSome(buffer_.prepare(kLargestRead / 4),
                   [self = shared_from_this()](error_code error, size_t /*bytes*/) {
                     error ? self->Abort() : self->DiscardUntilClosed();
                   });
}

// The descriptor stays open until the connection is destroyed, as another thread may be polling it.
void BeastConnection::Abort() {
  is_aborted_ = true;
  shutdown(descriptor_, SHUT_RDWR);
  asio::dispatch(socket_.tcp().get_executor(), [self = shared_from_this()] { self->socket_.tcp().cancel(); });
}

bool BeastConnection::IsConnected() const {
  pollfd socket{descriptor_, POLLRDHUP};
  return poll(&socket, 1, 0) <= 0;
}

std::string_view BeastConnection::verb() const { return View(parser_->get().method_string()); }
std::string_view BeastConnection::target() const { return View(parser_->get().target()); }
std::string_view BeastConnection::Header(std::string_view name) const {
  return View(parser_->get()[boost::beast::string_view(name.data(), name.size())]);
}

Caller BeastConnection::Identify(bool with_address) {
  Caller caller{BearerToken(Header("Authorization"))};
  if (backend_.access.requires_certificate()) socket_.ReadCertificate(caller);
  if (!with_address) return caller;
  error_code error;
  const asio::ip::tcp::endpoint peer = socket_.tcp().remote_endpoint(error);
  caller.address = fmt::format("{}:{}", peer.address().to_string(), peer.port());
  return caller;
}

}  // namespace scorenet
