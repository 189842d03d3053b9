#include "server/http/listener/listener.h"

#include <absl/strings/numbers.h>

#include <boost/asio/packaged_task.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <future>
#include <list>
#include <sstream>
#include <thread>

#include "server/http/listener/beast_connection.h"

namespace scorenet {
namespace {

// A thread, and the connections that it serves.
class Worker {
 public:
  explicit Worker(size_t max_connections) : max_connections_(max_connections) {
    Sweep();
    thread_ = std::jthread([this] {
      while (!context_.stopped())
        CatchExceptions([this] { return context_.run(), absl::OkStatus(); }).IgnoreError();
    });
  }
  ~Worker() { is_stopping_ = true; }
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;

  asio::io_context& context() { return context_; }

  // On the worker's thread.
  void Serve(const std::shared_ptr<BeastConnection>& connection) {
    if (connections_.size() >= max_connections_) DropEnded();
    if (connections_.size() >= max_connections_) {
      // The oldest idle connection makes way, so that such ones cannot lock callers out.
      const auto idle = std::ranges::find_if(connections_, &BeastConnection::is_idle);
      if (idle == connections_.end()) return;
      (*idle)->Abort();
    }
    connections_.push_back(connection);
    connection->Start();
  }

 private:
  // Only this list outlives a connection's last operation, so each is destroyed on this thread.
  void DropEnded() {
    std::erase_if(connections_, [](const auto& connection) { return connection.use_count() == 1; });
  }

  // One timer for all the connections costs less than setting one for each read and write.
  void Sweep() {
    DropEnded();
    if (is_stopping_ && connections_.empty()) return context_.stop();
    timer_.expires_after(std::chrono::milliseconds(50));
    timer_.async_wait([this](boost::system::error_code /*error*/) { Sweep(); });
    const auto now = BeastConnection::Clock::now();
    for (const auto& connection : connections_) {
      if (is_stopping_ || connection->deadline() < now) connection->Abort();
    }
  }

  size_t max_connections_;
  std::atomic<bool> is_stopping_ = false;
  asio::io_context context_{1};
  asio::steady_timer timer_{context_};
  std::list<std::shared_ptr<BeastConnection>> connections_;
  std::jthread thread_;
};

class BeastListener final : public Listener {
 public:
  BeastListener(Backend& backend, const ListenerOptions& options, const asio::ip::tcp::endpoint& endpoint,
                RequestHandler handler)
      : backend_(backend),
        idle_time_(options.idle_time),
        handler_(std::move(handler)),
        acceptor_(accepting_, endpoint) {
    if (!options.tls.certificate.empty()) tls_ = MakeTlsContext(options.tls);
    for (size_t i = 0; i < options.threads; ++i)
      workers_.push_back(
          std::make_unique<Worker>(std::max<size_t>(1, options.max_connections / options.threads)));
    thread_ = std::jthread([this](const std::stop_token& stop) {
      for (size_t turn = 0; !stop.stop_requested(); ++turn)
        CatchExceptions([&] {
          return AcceptFor(*workers_[turn % workers_.size()]), absl::OkStatus();
        }).IgnoreError();
    });
  }
  ~BeastListener() override {
    thread_.request_stop();
    shutdown(acceptor_.native_handle(), SHUT_RDWR);
  }

  std::string address() const override { return (std::ostringstream() << acceptor_.local_endpoint()).str(); }

 private:
  void AcceptFor(Worker& worker) {
    boost::system::error_code error;
    Socket::Tcp tcp = acceptor_.accept(worker.context(), error);
    // With no file descriptor left, accepting fails at once.
    if (error) return std::this_thread::sleep_for(std::chrono::milliseconds(20));
    // Waits for the worker to make room, or a burst would take all of the process's file descriptors.
    asio::post(worker.context(), std::packaged_task<void()>([&] {
                 worker.Serve(std::make_shared<BeastConnection>(std::move(tcp), tls_ ? &*tls_ : nullptr,
                                                                backend_, handler_, idle_time_));
               }))
        .get();
  }

  Backend& backend_;
  std::chrono::milliseconds idle_time_;
  RequestHandler handler_;
  std::optional<asio::ssl::context> tls_;
  asio::io_context accepting_;
  asio::ip::tcp::acceptor acceptor_;
  std::vector<std::unique_ptr<Worker>> workers_;
  std::jthread thread_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Listener>> Listener::Start(Backend& backend, const ListenerOptions& options,
                                                          RequestHandler handler) {
  const std::string& address = options.address;
  const size_t colon = address.rfind(':');
  std::string host = colon == std::string::npos ? "0.0.0.0" : address.substr(0, colon);
  std::erase_if(host, [](char c) { return c == '[' || c == ']'; });
  uint32_t port = 0;
  std::string problem = "it must be HOST:PORT";
  try {
    if (absl::SimpleAtoi(address.substr(colon + 1), &port) && port <= UINT16_MAX) {
      asio::io_context context;
      const auto found = asio::ip::tcp::resolver(context).resolve(host == "localhost" ? "127.0.0.1" : host,
                                                                  std::to_string(port),
                                                                  asio::ip::resolver_base::numeric_service);
      return std::make_unique<BeastListener>(backend, options, *found.begin(), std::move(handler));
    }
  } catch (const boost::system::system_error& error) {
    problem = error.code().message();
  }
  return Error(absl::StatusCode::kUnavailable, "cannot serve HTTP on {}: {}", address, problem);
}

}  // namespace scorenet
