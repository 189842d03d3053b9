#pragma once

#include <mutex>
#include <set>

#include "grpc/health/v1/health.grpc.pb.h"
#include "server/grpc/call_queues.h"

namespace scorenet {

// The gRPC health service. The built-in one uses the callback API, whose threads in older releases take over
// socket polling from the completion queues, which cuts throughput by a third. Thread-safe.
class HealthService final : public grpc::health::v1::Health::AsyncService {
 public:
  // Waits on `queue` for a Check and a Watch, and then for the next. It must outlive the queues.
  void Await(CallQueues& queues, grpc::ServerCompletionQueue& queue);

  // From now on the answer is NOT_SERVING. Each Watch is told so, and ends.
  void TurnOff();

 private:
  class Watch;

  std::mutex mutex_;
  bool is_serving_ = true;
  std::set<Watch*> watches_;
};

}  // namespace scorenet
