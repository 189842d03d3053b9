#include <future>
#include <thread>

#include "server/base/cancellation.h"
#include "server/http/bodies/messages.h"
#include "server/http/bodies/tensors.h"
#include "server/http/calls.h"
#include "server/http/listener/errors.h"
#include "server/service/handlers.h"
#include "wire/decision_json.h"
#include "wire/json.h"

namespace scorenet {
namespace {

// Starts one of a connection's operations, and waits for it to end.
absl::Status Await(const std::function<void(Connection::Done)>& start) {
  const auto outcome = std::make_shared<std::promise<absl::Status>>();
  std::future<absl::Status> ended = outcome->get_future();
  start([outcome](const absl::Status& status) { outcome->set_value(status); });
  return ended.get();
}

class HttpBlockingCall final : public BlockingCall {
 public:
  HttpBlockingCall(Backend& backend, Connection& connection, RouteMatch match)
      : BlockingCall(backend, match.route->method), connection_(connection), match_(std::move(match)) {
    ++open_;
  }
  ~HttpBlockingCall() override { --open_; }

  absl::Status Begin() {
    RETURN_IF_ERROR(BeginCall(connection_, call));
    return open_ <= limits::kBlockingCalls ? absl::OkStatus()
                                           : Exhausted("the server is overloaded; try again later");
  }

  void Run() {
    const CancellationScope scope([this] { return CheckConnected(); });
    const absl::Status outcome =
        CatchExceptions([this] { return BlockingHandlers().at(call.method())(*this); });
    call.End(outcome);
    if (has_sent_piece_ && !outcome.ok()) return connection_.Abort();
    Await([&](Connection::Done done) {
      outcome.ok() && DescriptorOf(call.method()).server_streaming()
          ? connection_.SendPiece(type_of_pieces(), "", std::move(done))
          : connection_.Send(outcome.ok() ? std::move(reply_) : ErrorReply(outcome), std::move(done));
    }).IgnoreError();
  }

  absl::Status CheckConnected() const override {
    if (call.backend.state == Backend::State::kStopped)
      return absl::UnavailableError("the server has stopped");
    return connection_.IsConnected() ? absl::OkStatus() : CallerGone();
  }

  bool Write(const google::protobuf::Message& message, bool /*is_last*/) override {
    if (const auto* piece = dynamic_cast<const v1::ModelBytes*>(&message)) return SendPiece(piece->data());
    if (const auto* some = dynamic_cast<const v1::Decisions*>(&message)) {
      std::string lines;
      for (const v1::Decision& decision : some->decisions()) AppendDecisionLine(decision, lines);
      return SendPiece(lines);
    }
    const auto* metadata = dynamic_cast<const inference::ModelMetadataResponse*>(&message);
    reply_.body = metadata != nullptr ? MetadataJson(*metadata) : ToJson(message) + '\n';
    // The Open Inference Protocol's clients read only the status.
    const auto* readiness = dynamic_cast<const inference::ModelReadyResponse*>(&message);
    if (readiness != nullptr && !readiness->ready()) reply_.status = 404;
    return true;
  }

 private:
  std::string_view type_of_pieces() const {
    return call.method() == MethodNamed("ListDecisions") ? "application/jsonl" : "application/octet-stream";
  }

  bool SendPiece(std::string_view piece) {
    has_sent_piece_ = true;
    return Await([&](Connection::Done done) {
             connection_.SendPiece(type_of_pieces(), piece, std::move(done));
           })
        .ok();
  }

  // The body is the only request, except that the file of an import comes in pieces.
  absl::StatusOr<bool> ReadInto(google::protobuf::Message& message) override {
    if (std::exchange(has_read_, true) && connection_.is_body_whole()) return false;
    message.Clear();
    auto* const piece = dynamic_cast<v1::ImportModelRequest*>(&message);
    const size_t max_bytes = piece != nullptr ? limits::kModelBytes : call.backend.budgets.max_message_bytes;
    RETURN_IF_ERROR(Await([&](Connection::Done done) {
      connection_.ReadBody(max_bytes, piece != nullptr ? limits::kMegabyte : SIZE_MAX, std::move(done));
    }));
    std::string& body = connection_.body();
    if (piece != nullptr) {
      if (!connection_.Header("Content-Encoding").empty())
        return WithHttpStatus(415, Invalid("send the file as it is, not compressed"));
      piece->set_data(body);
    } else {
      RETURN_IF_ERROR(InflateBody(connection_, call.backend.budgets, inflated_));
      RETURN_IF_ERROR(
          ReserveForRequest(body.size() > limits::kSmallMessageBytes ? ParsedJsonBytes(body) : 0));
      RETURN_IF_ERROR(ReadJsonRequest(body, message));
    }
    body.clear();
    RETURN_IF_ERROR(match_.Fill(message));
    return true;
  }

  static inline std::atomic<size_t> open_ = 0;
  Connection& connection_;
  RouteMatch match_;
  Reservation inflated_{call.backend.budgets.memory};
  bool has_read_ = false;
  bool has_sent_piece_ = false;
  Reply reply_;
};

}  // namespace

void ServeBlockingCall(Backend& backend, std::shared_ptr<Connection> connection, RouteMatch match) {
  auto blocking = std::make_shared<HttpBlockingCall>(backend, *connection, std::move(match));
  if (const absl::Status admitted = blocking->Begin(); !admitted.ok())
    return EndCall(*connection, blocking->call, admitted, blocking);
  // The server does not stop while a connection is held, so the thread lets go of that last.
  std::thread([connection = std::move(connection), blocking = std::move(blocking)]() mutable {
    CatchExceptions([&] { return blocking->Run(), absl::OkStatus(); }).IgnoreError();
    blocking.reset();
  }).detach();
}

}  // namespace scorenet
