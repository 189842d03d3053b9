#include "server/rpc/stall_watch.h"

#include <grpcpp/server_context.h>

#include <condition_variable>

namespace scorenet {

StallWatch::StallWatch(std::chrono::milliseconds patience)
    : thread_([this, patience](const std::stop_token& stop) { Watch(stop, patience); }) {}

StallWatch::Lookout::Lookout(StallWatch& watch, grpc::ServerContext& context)
    : watch_(watch), context_(context) {
  const std::lock_guard lock(watch_.mutex_);
  place_ = watch_.lookouts_.insert(watch_.lookouts_.end(), this);
}

StallWatch::Lookout::~Lookout() {
  const std::lock_guard lock(watch_.mutex_);
  watch_.lookouts_.erase(place_);
}

void StallWatch::Watch(const std::stop_token& stop, std::chrono::milliseconds patience) {
  // Counting rounds spares each message a look at the clock.
  constexpr int64_t kRounds = 10;
  std::condition_variable_any stopped;
  std::unique_lock lock(mutex_);
  while (!stopped.wait_for(lock, stop, patience / kRounds, [&stop] { return stop.stop_requested(); })) {
    for (Lookout* lookout : lookouts_) {
      if (++lookout->rounds_waited_ > kRounds) lookout->context_.TryCancel();
    }
  }
}

}  // namespace scorenet
