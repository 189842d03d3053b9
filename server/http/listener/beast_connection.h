#pragma once

#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>

#include "server/http/listener/connection.h"
#include "server/http/listener/socket.h"
#include "server/service/backend.h"

namespace scorenet {

// Reads one socket's requests and writes their answers, in turn. Its own methods are for the socket's thread.
class BeastConnection final : public Connection, public std::enable_shared_from_this<BeastConnection> {
 public:
  using Clock = std::chrono::steady_clock;

  // The backend, the handler and `tls`, which may be null, must outlive it.
  BeastConnection(Socket::Tcp tcp, asio::ssl::context* tls, Backend& backend, const RequestHandler& handler,
                  Clock::duration idle_time);

  void Start();
  // When it is to be aborted. There is no limit while the server is the one that works.
  Clock::time_point deadline() const { return deadline_; }
  // Whether no request has reached the handler yet.
  bool is_idle() const { return is_idle_; }

  std::string_view verb() const override;
  std::string_view target() const override;
  std::string_view Header(std::string_view name) const override;
  Caller Identify(bool with_address) override;
  void ReadBody(size_t max_bytes, size_t enough, Done done) override;
  std::string& body() override { return parser_->get().body(); }
  bool is_body_whole() const override { return parser_->is_done(); }
  void Send(Reply reply, Done done) override;
  void SendPiece(std::string_view content_type, std::string_view piece, Done done) override;
  void Abort() override;
  bool IsConnected() const override;

 private:
  void AwaitRequest();
  void ReadHead();
  void ContinueBody(size_t max_bytes, size_t enough, const Done& done);
  // Parses what has arrived.
  absl::Status Parse();
  void Receive(Done done);
  void WriteHead(const Reply& reply, std::string_view framing);
  // Sends `head_` and then `payload_`.
  void Write(Done done, size_t sent = 0);
  void FinishAnswer(const Done& done);
  void DiscardUntilClosed();
  void StartClock();
  void NoteProgress(size_t bytes);

  Socket socket_;
  const int descriptor_ = socket_.tcp().native_handle();
  Backend& backend_;
  const RequestHandler& handler_;
  Clock::duration idle_time_;
  Clock::time_point deadline_;
  bool is_idle_ = true;
  bool keeps_alive_ = true;
  bool has_asked_for_body_ = false;
  bool has_sent_head_ = false;
  std::atomic<bool> is_aborted_ = false;
  size_t head_bytes_ = 0;
  size_t body_bytes_ = 0;
  boost::beast::flat_buffer buffer_;
  std::optional<boost::beast::http::request_parser<boost::beast::http::string_body>> parser_;
  std::string head_;
  std::string payload_;
  // For a large body, and then for a large answer.
  Reservation memory_;
};

}  // namespace scorenet
