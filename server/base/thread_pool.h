#pragma once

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

  // Calls `task(i)` for each i below `count`, on at most size() threads, the caller's among them, and
  // rethrows what a task throws. It may be called from a task.
  void ForEach(size_t count, const std::function<void(size_t)>& task);

 private:
  struct Pool;
  size_t size_;
  std::unique_ptr<Pool> pool_;
};

}  // namespace scorenet
