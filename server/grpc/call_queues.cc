#include "server/grpc/call_queues.h"

namespace scorenet {
namespace {

// A request that finds no call waiting for it takes a slower path through gRPC.
constexpr size_t kWaitingCalls = 64;

void Drain(grpc::ServerCompletionQueue& queue) {
  // Older gRPC polls the sockets only when a queue is empty, and a stream with megabytes buffered keeps this
  // one full. Polling an empty queue now and then lets other calls arrive.
  constexpr std::chrono::microseconds kLongestUnpolled(500);
  grpc::CompletionQueue empty;
  auto polled = std::chrono::steady_clock::now();
  void* tag = nullptr;
  for (bool ok = false; queue.Next(&tag, &ok);) {
    static_cast<CallQueues::Operation*>(tag)->Proceed(ok);
    if (std::chrono::steady_clock::now() - polled < kLongestUnpolled) continue;
    empty.AsyncNext(&tag, &ok, gpr_time_0(GPR_CLOCK_MONOTONIC));
    polled = std::chrono::steady_clock::now();
  }
}

}  // namespace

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
