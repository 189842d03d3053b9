#pragma once

#include <condition_variable>
#include <functional>
#include <list>
#include <mutex>

#include "server/base/monitor.h"

namespace scorenet {

// Bounds the trainings that are open, and those of them that run. Thread-safe.
class TrainingQueue {
 public:
  using Work = std::function<absl::Status()>;

  TrainingQueue(size_t max_running, size_t max_open) : max_running_(max_running), max_open_(max_open) {}

  // Runs a whole call, or refuses it at once if too many are open.
  absl::Status WhileOpen(const Work& work);

  // Waits for a turn, first come first served, and runs the heavy part of a call.
  absl::Status InTurn(const Monitor& monitor, const Work& work);

  size_t open() const;
  size_t running() const;

 private:
  size_t max_running_;
  size_t max_open_;
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  size_t open_ = 0;
  size_t running_ = 0;
  std::list<const Monitor*> waiting_;
};

}  // namespace scorenet
