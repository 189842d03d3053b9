#pragma once

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ssl.hpp>
#include <optional>

#include "server/service/access.h"
#include "server/service/tls.h"

namespace scorenet {

namespace asio = boost::asio;

// It throws if the PEM text is not a matching certificate and key.
asio::ssl::context MakeTlsContext(const TlsIdentity& identity);

// A TCP stream, with or without TLS.
class Socket {
 public:
  using Tcp = asio::basic_stream_socket<asio::ip::tcp, asio::io_context::executor_type>;
  using Done = std::function<void(boost::system::error_code, size_t bytes)>;

  // `tls` is null for plain text.
  Socket(Tcp tcp, asio::ssl::context* tls);

  Tcp& tcp() { return tcp_; }

  void Handshake(const Done& done);
  void ReadSome(asio::mutable_buffer buffer, Done done);
  void WriteSome(const std::array<asio::const_buffer, 2>& buffers, Done done);

  // Fills in what the peer's certificate says, if it has one.
  void ReadCertificate(Caller& caller);

 private:
  Tcp tcp_;
  std::optional<asio::ssl::stream<Tcp&>> tls_;
};

}  // namespace scorenet
