#include "server/grpc/idle_watchdog.h"

#include <grpcpp/server_context.h>

#include <condition_variable>

namespace scorenet {

IdleWatchdog::IdleWatchdog(std::chrono::milliseconds patience)
    : thread_([this, patience](const std::stop_token& stop) { Watch(stop, patience); }) {}

IdleWatchdog::IdleTimer::IdleTimer(IdleWatchdog& watch, grpc::ServerContext& context)
    : watch_(watch), context_(context) {
  const std::lock_guard lock(watch_.mutex_);
  place_ = watch_.timers_.insert(watch_.timers_.end(), this);
}

IdleWatchdog::IdleTimer::~IdleTimer() {
  const std::lock_guard lock(watch_.mutex_);
  watch_.timers_.erase(place_);
}

void IdleWatchdog::Watch(const std::stop_token& stop, std::chrono::milliseconds patience) {
  // Counting the watchdog's rounds avoids reading the clock for each message.
  constexpr int64_t kRounds = 10;
  std::condition_variable_any stopped;
  std::unique_lock lock(mutex_);
  while (!stopped.wait_for(lock, stop, patience / kRounds, [&stop] { return stop.stop_requested(); })) {
    for (IdleTimer* timer : timers_) {
      if (++timer->rounds_waited_ > kRounds) timer->context_.TryCancel();
    }
  }
}

}  // namespace scorenet
