#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <memory>

namespace scorenet {

// A pool of threads. Thread-safe. The destructor waits for the tasks that are queued.
class ThreadPool {
 public:
  enum class Priority { kNormal, kBackground };

  explicit ThreadPool(size_t threads, Priority priority = Priority::kNormal);
  ~ThreadPool();

  size_t size() const { return size_; }

  void Schedule(std::function<void()> task);
  // The same, unless `limit` tasks that were scheduled in this way have yet to start.
  bool TrySchedule(size_t limit, std::function<void()> task);
  size_t waiting() const { return waiting_; }

  // Calls `task(i)` for each i below `count`, on at most size() threads, the caller's among them, and
  // rethrows what a task throws. It may be called from a task.
  void ForEach(size_t count, const std::function<void(size_t)>& task);

 private:
  struct Pool;
  size_t size_;
  std::atomic<size_t> waiting_ = 0;
  std::unique_ptr<Pool> pool_;
};

}  // namespace scorenet
