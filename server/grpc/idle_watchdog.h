#pragma once

#include <atomic>
#include <chrono>
#include <list>
#include <mutex>
#include <thread>

namespace grpc {
class ServerContext;
}

namespace scorenet {

// Cancels streams whose caller has stopped sending or reading. Such a caller still answers gRPC's pings, and
// would hold its place for good. Thread-safe.
class IdleWatchdog {
 public:
  explicit IdleWatchdog(std::chrono::milliseconds patience);

  // Watches one direction of a call while it lives.
  class IdleTimer {
   public:
    IdleTimer(IdleWatchdog& watch, grpc::ServerContext& context);
    ~IdleTimer();
    IdleTimer(const IdleTimer&) = delete;
    IdleTimer& operator=(const IdleTimer&) = delete;

    // Restarts the idle timer, or stops it.
    void SetWaiting(bool is_waiting) {
      rounds_waited_.store(is_waiting ? 0 : kNotWaiting, std::memory_order_relaxed);
    }

    template <typename Wait>
    bool During(const Wait& wait) {
      SetWaiting(true);
      const bool ok = wait();
      SetWaiting(false);
      return ok;
    }

   private:
    friend IdleWatchdog;
    static constexpr int64_t kNotWaiting = INT64_MIN;

    IdleWatchdog& watch_;
    grpc::ServerContext& context_;
    std::atomic<int64_t> rounds_waited_ = kNotWaiting;
    std::list<IdleTimer*>::iterator place_;
  };

 private:
  void Watch(const std::stop_token& stop, std::chrono::milliseconds patience);

  std::mutex mutex_;
  std::list<IdleTimer*> timers_;
  std::jthread thread_;
};

}  // namespace scorenet
