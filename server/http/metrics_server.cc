#include "server/http/metrics_server.h"

#include <absl/strings/numbers.h>

#include <boost/asio/ip/tcp.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/core/tcp_stream.hpp>
#include <boost/beast/http.hpp>
#include <list>
#include <thread>

namespace scorenet {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using boost::system::error_code;

// One request and its answer. It lives while an operation is pending.
struct Scrape : std::enable_shared_from_this<Scrape> {
  explicit Scrape(asio::ip::tcp::socket socket) : stream(std::move(socket)) {}

  void Start(const Metrics& metrics) {
    stream.expires_after(std::chrono::seconds(10));
    http::async_read(stream, buffer, request,
                     [self = shared_from_this(), &metrics](error_code error, size_t /*bytes*/) {
                       if (!error) self->Answer(metrics);
                     });
  }

  void Answer(const Metrics& metrics) {
    const bool is_known = request.method() == http::verb::get &&
                          request.target().substr(0, request.target().find('?')) == "/metrics";
    response.result(is_known ? http::status::ok : http::status::not_found);
    response.set(http::field::content_type, "text/plain; version=0.0.4; charset=utf-8");
    response.keep_alive(false);
    if (is_known) response.body() = metrics.Text();
    response.prepare_payload();
    http::async_write(stream, response,
                      [self = shared_from_this()](error_code /*error*/, size_t /*bytes*/) {});
  }

  boost::beast::tcp_stream stream;
  boost::beast::flat_buffer buffer{8192};
  http::request<http::empty_body> request;
  http::response<http::string_body> response;
};

class BeastServer final : public MetricsServer {
 public:
  BeastServer(const asio::ip::tcp::endpoint& endpoint, const Metrics& metrics)
      : acceptor_(context_, endpoint), metrics_(metrics) {
    Accept();
    thread_ = std::jthread([this] {
      while (!context_.stopped())
        CatchExceptions([this] { return context_.run(), absl::OkStatus(); }).IgnoreError();
    });
  }
  ~BeastServer() override { context_.stop(); }

 private:
  void Accept() {
    acceptor_.async_accept([this](error_code error, asio::ip::tcp::socket socket) {
      // With no file descriptor left, accepting fails at once.
      if (error) std::this_thread::sleep_for(std::chrono::milliseconds(50));
      Accept();
      if (error) return;
      const auto scrape = std::make_shared<Scrape>(std::move(socket));
      scrape->Start(metrics_);
      // The oldest connection makes way, so that idle ones cannot use up the file descriptors.
      recent_.push_back(scrape);
      if (recent_.size() <= 64) return;
      if (const auto oldest = recent_.front().lock()) oldest->stream.close();
      recent_.pop_front();
    });
  }

  asio::io_context context_;
  asio::ip::tcp::acceptor acceptor_;
  const Metrics& metrics_;
  std::list<std::weak_ptr<Scrape>> recent_;
  std::jthread thread_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<MetricsServer>> MetricsServer::Start(const std::string& address,
                                                                    const Metrics& metrics) {
  const size_t colon = address.rfind(':');
  std::string host = colon == std::string::npos ? "0.0.0.0" : address.substr(0, colon);
  std::erase_if(host, [](char c) { return c == '[' || c == ']'; });
  uint32_t port = 0;
  try {
    if (absl::SimpleAtoi(address.substr(colon + 1), &port) && port <= UINT16_MAX)
      return std::make_unique<BeastServer>(
          asio::ip::tcp::endpoint(asio::ip::make_address(host == "localhost" ? "127.0.0.1" : host), port),
          metrics);
  } catch (const boost::system::system_error& error) {
    return Error(absl::StatusCode::kUnavailable, "cannot serve metrics on {}: {}", address,
                 error.code().message());
  }
  return Error(absl::StatusCode::kUnavailable, "cannot serve metrics on {}; it must be IP:PORT", address);
}

}  // namespace scorenet
