#include <google/protobuf/arena.h>

#include "server/http/bodies/messages.h"
#include "server/http/bodies/tensors.h"
#include "server/http/calls.h"
#include "server/service/unary_prediction.h"

namespace scorenet {
namespace {

absl::Status ReadBodyInto(Connection& connection, v1::PredictRequest& request) {
  return ReadJsonRequest(connection.body(), request);
}
absl::Status ReadBodyInto(Connection& connection, inference::ModelInferRequest& request) {
  return ReadInferRequest(connection.body(), connection.Header(kJsonLengthHeader), request);
}
absl::Status ReadBodyInto(Connection& /*connection*/, inference::ServerLiveRequest& /*request*/) {
  return absl::OkStatus();
}

absl::StatusOr<Reply> ReplyTo(const v1::PredictRequest& /*request*/, const v1::PredictResponse& response) {
  ASSIGN_OR_RETURN(std::string json, PredictionsJson(response));
  return Reply{.body = std::move(json)};
}

absl::StatusOr<Reply> ReplyTo(const inference::ModelInferRequest& request,
                              const inference::ModelInferResponse& response) {
  auto [json, binary] = WriteInferResponse(request, response);
  if (binary.empty()) return Reply{.body = std::move(json)};
  return Reply{.content_type = "application/octet-stream",
               .headers = fmt::format("{}: {}\r\n", kJsonLengthHeader, json.size()),
               .body = std::move(json) + binary};
}

absl::StatusOr<Reply> ReplyTo(const inference::ServerLiveRequest& /*request*/,
                              const inference::ServerLiveResponse& /*response*/) {
  return Reply{.body = R"({"live": true})"};
}

template <typename Request, typename Response>
class PredictionCall final : public UnaryPrediction,
                             public std::enable_shared_from_this<PredictionCall<Request, Response>> {
 public:
  PredictionCall(Backend& backend, std::shared_ptr<Connection> connection, RouteMatch match)
      : UnaryPrediction(backend), connection_(std::move(connection)), match_(std::move(match)) {}

  void Serve() {
    self_ = this->shared_from_this();
    if (const absl::Status admitted = BeginCall(*connection_, call_); !admitted.ok()) return Finish(admitted);
    connection_->ReadBody(backend_.budgets.max_message_bytes, SIZE_MAX, [this](const absl::Status& read) {
      if (!read.ok()) return Finish(read);
      Start(connection_->body().size() > limits::kSmallMessageBytes ||
            !connection_->Header("Content-Encoding").empty());
    });
  }

 private:
  absl::StatusOr<service::Route> Parse(bool is_large) override {
    if (is_large) {
      RETURN_IF_ERROR(InflateBody(*connection_, backend_.budgets, memory_));
      RETURN_IF_ERROR(memory_.Resize(ParsedJsonBytes(connection_->body()), "this request"));
    }
    request_ = Request::default_instance().New(&arena_);
    RETURN_IF_ERROR(ReadBodyInto(*connection_, *request_));
    RETURN_IF_ERROR(match_.Fill(*request_));
    // Each row's object spells its label out.
    if constexpr (std::is_same_v<Request, v1::PredictRequest>) request_->clear_numbered_labels();
    return service::RouteOf(backend_, *request_);
  }

  absl::Status Answer(const service::Route& route, PendingDecisions& decisions) override {
    Response* response = Response::default_instance().New(&arena_);
    RETURN_IF_ERROR(service::Predict(backend_, route, *request_, *response, decisions));
    ASSIGN_OR_RETURN(reply_, ReplyTo(*request_, *response));
    return absl::OkStatus();
  }

  absl::Status CheckWanted() const override {
    return connection_->IsConnected() ? absl::OkStatus() : CallerGone();
  }

  void Finish(const absl::Status& outcome) override {
    // Only the answer's bytes wait for a caller that is slow to read.
    arena_.Reset();
    memory_.Force(0);
    EndCall(*connection_, call_, outcome.ok() ? absl::StatusOr<Reply>(std::move(reply_)) : outcome,
            std::move(self_));
  }

  // Declared first, so destroyed last: the server does not stop while a connection is held.
  std::shared_ptr<Connection> connection_;
  RouteMatch match_;
  // Until it has finished.
  std::shared_ptr<void> self_;
  Call call_{backend_, match_.route->method};
  Reservation memory_{backend_.budgets.memory};
  // Enough for a row and its answer, which then need no allocation of their own.
  alignas(8) std::array<char, 8192> first_block_;
  google::protobuf::Arena arena_{first_block_.data(), first_block_.size()};
  Request* request_ = nullptr;
  Reply reply_;
};

}  // namespace

void ServePrediction(Backend& backend, std::shared_ptr<Connection> connection, RouteMatch match) {
  const auto serve = [&]<typename Request, typename Response>() {
    std::make_shared<PredictionCall<Request, Response>>(backend, std::move(connection), std::move(match))
        ->Serve();
  };
  switch (match.route->method) {
    case MethodNamed("Predict"): return serve.operator()<v1::PredictRequest, v1::PredictResponse>();
    case MethodNamed("ModelInfer"):
      return serve.operator()<inference::ModelInferRequest, inference::ModelInferResponse>();
    default: return serve.operator()<inference::ServerLiveRequest, inference::ServerLiveResponse>();
  }
}

}  // namespace scorenet
