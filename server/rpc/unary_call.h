#pragma once

#include <google/protobuf/arena.h>

#include <array>

#include "server/base/limits.h"
#include "server/rpc/backend.h"
#include "server/rpc/call_queues.h"
#include "server/rpc/calls.h"
#include "server/rpc/raw_messages.h"
#include "server/rpc/visit.h"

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

// One unary call on a completion queue. A Handler is made from the Backend, names its kMethod, Request and
// Response, and has `Workers* Prepare(request)`, which must not block and says where to go on, and
// `absl::Status Run(request, response)`. Messages travel raw, so that a large one is parsed off the queue's
// thread and a malformed one gets a clear status.
template <typename Handler>
class UnaryCall final : public CallQueues::Call {
 public:
  // The call deletes itself. Its arguments must outlive the queues.
  static void Await(CallQueues& queues, grpc::ServerCompletionQueue& queue, const AwaitRaw& listen,
                    Backend& backend) {
    auto* call = new UnaryCall(queues, queue, listen, backend);
    listen(&call->context_, &call->bytes_, &call->responder_, &queue, static_cast<Call*>(call));
  }

  void Proceed(bool ok) override {
    if (!ok || std::exchange(has_arrived_, true)) {
      delete this;
      return;
    }
    Await(queues(), queue_, listen_, backend_);
    if (const absl::Status admitted = visit_.Enter(); !admitted.ok()) return Finish(admitted);
    Workers* pool = &backend_.scorers;
    if (bytes_.Length() <= kSmallMessageBytes) {
      const absl::Status parsed = Parse();
      if (!parsed.ok()) return Finish(parsed);
      pool = handler_.Prepare(*request_);
    }
    pool == nullptr ? Finish(Guarded([this] { return Run(); })) : HandOver(*pool);
  }

 private:
  using Request = typename Handler::Request;
  using Response = typename Handler::Response;

  UnaryCall(CallQueues& queues, grpc::ServerCompletionQueue& queue, const AwaitRaw& listen, Backend& backend)
      : Call(queues), queue_(queue), listen_(listen), backend_(backend), handler_(backend) {}

  absl::Status Parse() {
    request_ = Request::default_instance().New(&arena_);
    return ParseInto(bytes_, *request_);
  }

  absl::Status Run() {
    if (request_ == nullptr) RETURN_IF_ERROR(Parse());
    Response* response = Response::default_instance().New(&arena_);
    RETURN_IF_ERROR(handler_.Run(*request_, *response));
    return SerializeInto(*response, bytes_);
  }

  void HandOver(Workers& pool) {
    if (backend_.waiting_predictions >= limits::kWaitingPredictions)
      return Finish(Exhausted("the server is overloaded; try again later"));
    ++backend_.waiting_predictions;
    pool.Schedule([this] {
      const bool is_late = context_.deadline() < std::chrono::system_clock::now();
      const absl::Status status = is_late ? absl::DeadlineExceededError("the deadline passed in the queue")
                                          : Guarded([this] { return Run(); });
      --backend_.waiting_predictions;
      Finish(status);
    });
  }

  void Finish(const absl::Status& status) {
    Call* const tag = this;
    const grpc::Status outcome = visit_.Leave(status);
    outcome.ok() ? responder_.Finish(bytes_, outcome, tag) : responder_.FinishWithError(outcome, tag);
  }

  grpc::ServerCompletionQueue& queue_;
  const AwaitRaw& listen_;
  Backend& backend_;
  Handler handler_;
  grpc::ServerContext context_;
  Visit visit_{backend_, context_, Handler::kMethod};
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
