#pragma once

#include <google/protobuf/arena.h>

#include <array>

#include "server/base/limits.h"
#include "server/grpc/call_queues.h"
#include "server/grpc/raw_messages.h"
#include "server/grpc/serve.h"
#include "server/service/backend.h"
#include "server/service/call.h"
#include "server/service/predict.h"

namespace scorenet {

using RawResponder = grpc::ServerAsyncResponseWriter<grpc::ByteBuffer>;

// Asks a service for the next call of one method.
using AwaitRaw = std::function<void(grpc::ServerContext*, grpc::ByteBuffer*, RawResponder*,
                                    grpc::ServerCompletionQueue*, void*)>;

template <typename Service, typename RequestMethod>
AwaitRaw AwaitOn(Service& service, RequestMethod method) {
  return [&service, method](auto* context, auto* bytes, auto* responder, auto* queue, void* tag) {
    (service.*method)(context, bytes, responder, queue, queue, tag);
  };
}

// ServerLive takes the prediction path but does no work, so benchmarks use it as their baseline.
namespace service {
inline Route RouteOf(Backend& /*backend*/, const inference::ServerLiveRequest& /*request*/) { return {}; }
inline absl::Status Predict(Backend& /*backend*/, const VersionHandle& /*version*/,
                            const inference::ServerLiveRequest& /*request*/,
                            inference::ServerLiveResponse& response) {
  response.set_live(true);
  return absl::OkStatus();
}
}  // namespace service

// One unary prediction on a completion queue. Messages travel raw, so that a large one is parsed off the
// queue's thread and a malformed one gets a clear status.
template <Method kMethod, typename Request, typename Response>
class UnaryCall final : public CallQueues::Operation {
 public:
  // The call deletes itself. Its arguments must outlive the queues.
  static void Await(CallQueues& queues, grpc::ServerCompletionQueue& queue, const AwaitRaw& listen,
                    Backend& backend) {
    auto* call = new UnaryCall(queues, queue, listen, backend);
    listen(&call->context_, &call->bytes_, &call->responder_, &queue, static_cast<Operation*>(call));
  }

  void Proceed(bool ok) override {
    if (!ok || std::exchange(has_arrived_, true)) {
      delete this;
      return;
    }
    Await(queues(), queue_, listen_, backend_);
    if (const absl::Status admitted = BeginCall(context_, call_); !admitted.ok()) return Finish(admitted);
    route_.pool = &backend_.scorers;
    if (bytes_.Length() <= kSmallMessageBytes) {
      const absl::Status parsed = Parse();
      if (!parsed.ok()) return Finish(parsed);
      route_ = service::RouteOf(backend_, *request_);
    }
    route_.pool == nullptr ? Finish(CatchExceptions([this] { return Run(); })) : HandOver(*route_.pool);
  }

 private:
  UnaryCall(CallQueues& queues, grpc::ServerCompletionQueue& queue, const AwaitRaw& listen, Backend& backend)
      : Operation(queues), queue_(queue), listen_(listen), backend_(backend) {}

  absl::Status Parse() {
    request_ = Request::default_instance().New(&arena_);
    return ParseInto(bytes_, *request_);
  }

  absl::Status Run() {
    if (request_ == nullptr) RETURN_IF_ERROR(Parse());
    Response* response = Response::default_instance().New(&arena_);
    RETURN_IF_ERROR(service::Predict(backend_, std::move(route_.version), *request_, *response));
    return SerializeInto(*response, bytes_);
  }

  void HandOver(ThreadPool& pool) {
    if (backend_.waiting_predictions >= limits::kWaitingPredictions)
      return Finish(Exhausted("the server is overloaded; try again later"));
    ++backend_.waiting_predictions;
    pool.Schedule([this] {
      const bool is_late = context_.deadline() < std::chrono::system_clock::now();
      const absl::Status status = is_late ? absl::DeadlineExceededError("the deadline passed in the queue")
                                          : CatchExceptions([this] { return Run(); });
      --backend_.waiting_predictions;
      Finish(status);
    });
  }

  void Finish(const absl::Status& status) {
    Operation* const tag = this;
    const grpc::Status outcome = EndCall(call_, status);
    outcome.ok() ? responder_.Finish(bytes_, outcome, tag) : responder_.FinishWithError(outcome, tag);
  }

  grpc::ServerCompletionQueue& queue_;
  const AwaitRaw& listen_;
  Backend& backend_;
  service::Route route_;
  grpc::ServerContext context_;
  Call call_{backend_, kMethod};
  RawResponder responder_{&context_};
  // The request, and then the response.
  grpc::ByteBuffer bytes_;
  // Enough for a row and its answer, which then need no allocation of their own.
  alignas(8) std::array<char, 4096> first_block_;
  google::protobuf::Arena arena_{first_block_.data(), first_block_.size()};
  Request* request_ = nullptr;
  bool has_arrived_ = false;
};

}  // namespace scorenet
