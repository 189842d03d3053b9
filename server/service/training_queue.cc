#include "server/service/training_queue.h"

#include <chrono>

namespace scorenet {

TrainingQueue::Ticket::~Ticket() {
  const std::lock_guard lock(queue_.mutex_);
  if (is_open_) --queue_.open_;
  if (is_running_) --queue_.running_;
  queue_.changed_.notify_all();
}

absl::Status TrainingQueue::Ticket::Open() {
  const std::lock_guard lock(queue_.mutex_);
  if (queue_.open_ == queue_.max_open_)
    return Exhausted("{} trainings are under way or waiting already; try again later", queue_.max_open_);
  ++queue_.open_;
  is_open_ = true;
  return absl::OkStatus();
}

absl::Status TrainingQueue::Ticket::AwaitTurn(const JobMonitor& monitor) {
  std::unique_lock lock(queue_.mutex_);
  queue_.waiting_.push_back(this);
  // Nothing signals a cancellation, hence the time limit.
  while (!monitor.cancelled() && (queue_.waiting_.front() != this || queue_.running_ == queue_.max_running_))
    queue_.changed_.wait_for(lock, std::chrono::milliseconds(100));
  queue_.waiting_.remove(this);
  queue_.changed_.notify_all();
  RETURN_IF_ERROR(monitor.Check());
  ++queue_.running_;
  is_running_ = true;
  return absl::OkStatus();
}

}  // namespace scorenet
