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
class StallWatch {
 public:
  explicit StallWatch(std::chrono::milliseconds patience);

  // Watches one direction of a call while it lives.
  class Lookout {
   public:
    Lookout(StallWatch& watch, grpc::ServerContext& context);
    ~Lookout();
    Lookout(const Lookout&) = delete;
    Lookout& operator=(const Lookout&) = delete;

    // Starts the count afresh, or stops it.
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
    friend StallWatch;
    static constexpr int64_t kNotWaiting = INT64_MIN;

    StallWatch& watch_;
    grpc::ServerContext& context_;
    std::atomic<int64_t> rounds_waited_ = kNotWaiting;
    std::list<Lookout*>::iterator place_;
  };

 private:
  void Watch(const std::stop_token& stop, std::chrono::milliseconds patience);

  std::mutex mutex_;
  std::list<Lookout*> lookouts_;
  std::jthread thread_;
};

}  // namespace scorenet
