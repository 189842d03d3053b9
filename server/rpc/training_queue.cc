#include "server/rpc/training_queue.h"

#include "absl/cleanup/cleanup.h"
#include "server/base/status.h"

namespace scorenet {

absl::Status TrainingQueue::WhileOpen(const Work& work) {
  {
    const std::lock_guard lock(mutex_);
    if (open_ == max_open_)
      return Exhausted("{} trainings are under way or waiting already; try again later", open_);
    ++open_;
  }
  const absl::Cleanup close = [this] {
    const std::lock_guard lock(mutex_);
    --open_;
  };
  return work();
}

absl::Status TrainingQueue::InTurn(const Monitor& monitor, const Work& work) {
  {
    std::unique_lock lock(mutex_);
    waiting_.push_back(&monitor);
    // Nothing signals a cancellation, hence the time limit.
    while (!monitor.cancelled() && (waiting_.front() != &monitor || running_ == max_running_)) {
      changed_.wait_for(lock, std::chrono::milliseconds(100));
    }
    waiting_.remove(&monitor);
    changed_.notify_all();
    RETURN_IF_ERROR(monitor.Check());
    ++running_;
  }
  const absl::Cleanup leave = [this] {
    const std::lock_guard lock(mutex_);
    --running_;
    changed_.notify_all();
  };
  return work();
}

size_t TrainingQueue::open() const {
  const std::lock_guard lock(mutex_);
  return open_;
}

size_t TrainingQueue::running() const {
  const std::lock_guard lock(mutex_);
  return running_;
}

}  // namespace scorenet
