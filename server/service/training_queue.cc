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

absl::Status TrainingQueue::Ticket::AwaitTurn(bool is_small) {
  std::unique_lock lock(queue_.mutex_);
  is_small_ = is_small;
  auto& waiting = queue_.waiting_;
  waiting.push_back(this);
  const absl::Status status = AwaitUnlessCancelled(queue_.changed_, lock, [&] {
    if (queue_.running_ < queue_.max_running_) return waiting.front() == this;
    return is_small && queue_.running_ == queue_.max_running_ &&
           *std::ranges::find_if(waiting, &Ticket::is_small_) == this;
  });
  waiting.remove(this);
  queue_.changed_.notify_all();
  RETURN_IF_ERROR(status);
  ++queue_.running_;
  is_running_ = true;
  return absl::OkStatus();
}

}  // namespace scorenet
