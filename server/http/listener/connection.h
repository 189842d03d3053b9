#pragma once

#include <functional>
#include <memory>
#include <string>

#include "server/service/access.h"

namespace scorenet {

struct Reply {
  int status = 200;
  // These two are the server's own text, never a caller's. Each of `headers` ends in CRLF.
  std::string_view content_type = "application/json";
  std::string headers;
  std::string body;
};

// A connection whose request has been read as far as its headers. Any thread may call it, with one operation
// under way at a time. Each `done` runs on the connection's own thread, and must not block.
class Connection {
 public:
  using Done = std::function<void(absl::Status)>;

  virtual ~Connection() = default;

  // The views last until the answer has been sent. A header that is absent is "".
  virtual std::string_view verb() const = 0;
  virtual std::string_view target() const = 0;
  virtual std::string_view Header(std::string_view name) const = 0;
  virtual Caller Identify(bool with_address) = 0;

  // Adds to body() until all of it has come, or it holds `enough` bytes. It fails if the whole is over
  // `max_bytes`.
  virtual void ReadBody(size_t max_bytes, size_t enough, Done done) = 0;
  virtual std::string& body() = 0;
  virtual bool is_body_whole() const = 0;

  // Answers, and goes on to the next request.
  virtual void Send(Reply reply, Done done) = 0;
  // Answers with a file, piece by piece. An empty piece ends it.
  virtual void SendPiece(std::string_view content_type, std::string_view piece, Done done) = 0;
  // Ends the connection, so that a file which is cut short cannot pass for a whole one.
  virtual void Abort() = 0;

  // It may be called during an operation.
  virtual bool IsConnected() const = 0;
};

// Called on the connection's thread for each request. It must see to an answer.
using RequestHandler = std::function<void(std::shared_ptr<Connection>)>;

}  // namespace scorenet
