#include "server/grpc/call_queues.h"

namespace scorenet {
namespace {

// A request that finds no call waiting for it takes a slower path through gRPC.
constexpr size_t kWaitingCalls = 64;

using Clock = std::chrono::steady_clock;
using Operations = std::vector<CallQueues::Operation*>;

// The calls that wait on one queue's thread.
struct Round {
  Operations to_score;
  Operations to_send;
};
thread_local Round* this_threads_round = nullptr;

// How long a call may be kept waiting for others at each step.
constexpr std::chrono::microseconds kLongestStep(250);

void SendAll(Round& round) {
  for (CallQueues::Operation* call : round.to_send) call->Proceed(true);
  round.to_send.clear();
}

void FinishRound(grpc::ServerCompletionQueue& queue, Round& round) {
  void* tag = nullptr;
  bool ok = false;
  auto end = Clock::now() + kLongestStep;
  while (Clock::now() < end &&
         queue.AsyncNext(&tag, &ok, gpr_time_0(GPR_CLOCK_MONOTONIC)) == grpc::CompletionQueue::GOT_EVENT)
    static_cast<CallQueues::Operation*>(tag)->Proceed(ok);
  end = Clock::now() + kLongestStep;
  for (CallQueues::Operation* call : round.to_score) {
    call->Proceed(true);
    if (Clock::now() < end) continue;
    SendAll(round);
    end = Clock::now() + kLongestStep;
  }
  round.to_score.clear();
  SendAll(round);
}

void Drain(grpc::ServerCompletionQueue& queue) {
  // Older gRPC polls the sockets only when a queue is empty, and a stream with megabytes buffered keeps this
  // one full. Polling an empty queue now and then lets other calls arrive.
  constexpr std::chrono::microseconds kLongestUnpolled(500);
  grpc::CompletionQueue empty;
  auto polled = Clock::now();
  Round round;
  this_threads_round = &round;
  void* tag = nullptr;
  for (bool ok = false; queue.Next(&tag, &ok);) {
    static_cast<CallQueues::Operation*>(tag)->Proceed(ok);
    if (!round.to_score.empty() || !round.to_send.empty()) FinishRound(queue, round);
    if (Clock::now() - polled < kLongestUnpolled) continue;
    empty.AsyncNext(&tag, &ok, gpr_time_0(GPR_CLOCK_MONOTONIC));
    polled = Clock::now();
  }
  this_threads_round = nullptr;
}

}  // namespace

bool CallQueues::Operation::AwaitRound(Step step) {
  if (this_threads_round == nullptr) return false;
  (step == Step::kScore ? this_threads_round->to_score : this_threads_round->to_send).push_back(this);
  return true;
}

CallQueues::CallQueues(grpc::ServerBuilder& builder, size_t threads) {
  for (size_t i = 0; i < threads; ++i) queues_.push_back(builder.AddCompletionQueue());
}

void CallQueues::Start(const std::function<void(grpc::ServerCompletionQueue&)>& listen) {
  for (const auto& queue : queues_) {
    for (size_t i = 0; i < kWaitingCalls; ++i) listen(*queue);
    threads_.emplace_back([&queue] { Drain(*queue); });
  }
}

void CallQueues::Stop() {
  // Starting an operation on a queue that is shut down aborts, so every call must end first.
  while (operations_ > 0) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  if (std::exchange(stopped_, true)) return;
  for (const auto& queue : queues_) queue->Shutdown();
  threads_.clear();
  for (const auto& queue : queues_) Drain(*queue);
}

}  // namespace scorenet
