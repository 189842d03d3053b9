#pragma once

#include <condition_variable>
#include <list>
#include <mutex>

#include "server/base/cancellation.h"
#include "server/base/status.h"

namespace scorenet {

// Admission control for long calls: limits how many are open, and how many of those run. Thread-safe.
class TrainingQueue {
 public:
  TrainingQueue(size_t max_running, size_t max_open) : max_running_(max_running), max_open_(max_open) {}

  // One call's place in the queue, until it is destroyed.
  class Ticket {
   public:
    explicit Ticket(TrainingQueue& queue) : queue_(queue) {}
    ~Ticket();
    Ticket(const Ticket&) = delete;
    Ticket& operator=(const Ticket&) = delete;

    // Fails at once if too many calls are open.
    absl::Status Open();
    // Waits for a turn to compute, first come first served. A small job has one more turn open to it, and so
    // passes long ones. The wait ends with the thread's CancellationScope.
    absl::Status AwaitTurn(bool is_small);

   private:
    TrainingQueue& queue_;
    bool is_open_ = false;
    bool is_running_ = false;
    bool is_small_ = false;
  };

  size_t open() const { return open_; }
  size_t running() const { return running_; }

 private:
  size_t max_running_;
  size_t max_open_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::atomic<size_t> open_ = 0;
  std::atomic<size_t> running_ = 0;
  std::list<const Ticket*> waiting_;
};

}  // namespace scorenet
