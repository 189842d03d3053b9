#pragma once

#include <google/protobuf/arena.h>
#include <grpc/grpc.h>

#include <array>

#include "server/grpc/call_queues.h"
#include "server/grpc/raw_messages.h"
#include "server/grpc/serve.h"
#include "server/service/call.h"
#include "server/service/unary_prediction.h"

namespace scorenet {

// One unary prediction on a completion queue: admitted, read when the gate allows, scored here or on a pool,
// answered.
template <Method kMethod, typename Request, typename Response>
class UnaryCall final : public CallQueues::Operation, ReadGate::Reader, UnaryPrediction {
 public:
  // The call deletes itself. `position` is the method's in the transport's service.
  static void Await(CallQueues& queues, grpc::ServerCompletionQueue& queue, Transport& transport,
                    int position) {
    auto* call = new UnaryCall(queues, queue, transport, position);
    transport.service.Await(position, call->context_, call->stream_, queue, static_cast<Operation*>(call));
  }

  void Proceed(bool ok) override {
    if (stage_ == Stage::kReading) return OnRead(ok);
    if (stage_ == Stage::kAwaitingScore) return Start(/*is_large=*/false);
    if (stage_ == Stage::kAwaitingSend) return Send();
    if (!ok || stage_ == Stage::kFinishing) {
      delete this;
      return;
    }
    Await(queues(), queue_, transport_, position_);
    if (const absl::Status admitted = BeginCall(context_, call_); !admitted.ok()) return Finish(admitted);
    stage_ = Stage::kReading;
    transport_.gate.Enter(*this);
  }

 private:
  enum class Stage { kArriving, kReading, kAwaitingScore, kAwaitingSend, kFinishing };
  static constexpr const char* kShed =
      "too many requests are arriving for the server's memory; try again later";

  UnaryCall(CallQueues& queues, grpc::ServerCompletionQueue& queue, Transport& transport, int position)
      : Operation(queues),
        UnaryPrediction(transport.backend),
        queue_(queue),
        transport_(transport),
        position_(position) {}

  void StartRead() override { stream_.Read(&bytes_, static_cast<Operation*>(this)); }

  // Unlike TryCancel, this tells the caller why. grpc.h does not promise that, so a check holds each build to
  // it.
  void ShedRead() override {
    grpc_call_cancel_with_status(context_.c_call(), GRPC_STATUS_RESOURCE_EXHAUSTED, kShed, nullptr);
  }

  void OnRead(bool ok) {
    if (!transport_.gate.Leave(*this, bytes_.Length())) return Finish(absl::ResourceExhaustedError(kShed));
    if (!ok) return Finish(Invalid("the call has no request"));
    if (bytes_.Length() <= limits::kSmallMessageBytes && !IsCompressed(bytes_)) {
      stage_ = Stage::kAwaitingScore;
      AwaitRound(Step::kScore);
      return;
    }
    const absl::Status reserved = queued_.Resize(bytes_.Length(), "this request");
    reserved.ok() ? Start(/*is_large=*/true) : Finish(reserved);
  }

  absl::StatusOr<service::Route> Parse(bool is_large) override {
    if (is_large) {
      memory_.Force(queued_.bytes());
      queued_.Force(0);
      RETURN_IF_ERROR(Inflate(bytes_, backend_.budgets.max_message_bytes));
      RETURN_IF_ERROR(memory_.Resize(kParsedSizeFactor * bytes_.Length(), "this request"));
    }
    request_ = Request::default_instance().New(&arena_);
    RETURN_IF_ERROR(ParseInto(bytes_, *request_));
    return service::RouteOf(backend_, *request_);
  }

  absl::Status Answer(const service::Route& route, PendingDecisions& decisions) override {
    Response* response = Response::default_instance().New(&arena_);
    RETURN_IF_ERROR(service::Predict(backend_, route, *request_, *response, decisions));
    return SerializeInto(*response, bytes_);
  }

  absl::Status CheckWanted() const override {
    return context_.deadline() < std::chrono::system_clock::now()
               ? absl::DeadlineExceededError("the deadline passed in the queue")
               : absl::OkStatus();
  }

  void Finish(const absl::Status& status) override {
    if (!status.ok()) bytes_.Clear();
    // Only the answer's bytes wait for a caller that is slow to read.
    if (memory_.bytes() > 0 || bytes_.Length() > limits::kSmallMessageBytes) {
      arena_.Reset();
      memory_.Force(bytes_.Length());
    }
    outcome_ = EndCall(call_, status);
    stage_ = Stage::kAwaitingSend;
    if (!AwaitRound(Step::kSend)) Send();
  }

  void Send() {
    stage_ = Stage::kFinishing;
    Operation* const tag = this;
    outcome_.ok() ? stream_.WriteAndFinish(bytes_, {}, outcome_, tag) : stream_.Finish(outcome_, tag);
  }

  grpc::ServerCompletionQueue& queue_;
  Transport& transport_;
  int position_;
  Stage stage_ = Stage::kArriving;
  Reservation queued_{backend_.budgets.queue};
  Reservation memory_{backend_.budgets.memory};
  grpc::ServerContext context_;
  Call call_{backend_, kMethod};
  AsyncStream stream_{&context_};
  // The request, and then the response.
  grpc::ByteBuffer bytes_;
  // Enough for a row and its answer, which then need no allocation of their own.
  alignas(8) std::array<char, 4096> first_block_;
  google::protobuf::Arena arena_{first_block_.data(), first_block_.size()};
  Request* request_ = nullptr;
  grpc::Status outcome_;
};

}  // namespace scorenet
