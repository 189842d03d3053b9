#include "server/base/thread_pool.h"

#include <atomic>
#include <exception>
#include <future>
#include <latch>
#include <mutex>
#include <unsupported/Eigen/CXX11/ThreadPool>

#include "server/base/background.h"

namespace scorenet {
namespace {

// The state of one ForEach. A helper may start after the call has returned, so each holds it by shared_ptr.
class Loop {
 public:
  Loop(size_t count, const std::function<void(size_t)>& task)
      : count_(count), task_(task), unfinished_(static_cast<ptrdiff_t>(count)) {}

  void Help() {
    for (size_t i = next_++; i < count_; i = next_++) {
      try {
        task_(i);
      } catch (...) {
        std::call_once(failed_, [this] { failure_ = std::current_exception(); });
      }
      unfinished_.count_down();
      Yield();
    }
  }

  void Wait() {
    // wait() can end inside the standard library, where ThreadSanitizer would not see the tasks finish.
    while (!unfinished_.try_wait()) unfinished_.wait();
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  size_t count_;
  const std::function<void(size_t)>& task_;
  std::atomic<size_t> next_ = 0;
  std::latch unfinished_;
  std::once_flag failed_;
  std::exception_ptr failure_;
};

}  // namespace

struct ThreadPool::Pool : Eigen::ThreadPool {
  explicit Pool(size_t threads) : Eigen::ThreadPool(static_cast<int>(threads), /*allow_spinning=*/false) {}
};

ThreadPool::ThreadPool(size_t threads, Priority priority) : size_(threads) {
  // Threads inherit the priority of the one that starts them.
  pool_ = std::async(std::launch::async, [threads, priority] {
            if (priority == Priority::kBackground) MoveToBackground();
            return std::make_unique<Pool>(threads);
          }).get();
}

ThreadPool::~ThreadPool() = default;

void ThreadPool::Schedule(std::function<void()> task) { pool_->Schedule(std::move(task)); }

bool ThreadPool::TrySchedule(size_t limit, std::function<void()> task) {
  if (waiting_ >= limit) return false;
  ++waiting_;
  Schedule([this, task = std::move(task)] {
    --waiting_;
    task();
  });
  return true;
}

void ThreadPool::ForEach(size_t count, const std::function<void(size_t)>& task) {
  const auto loop = std::make_shared<Loop>(count, task);
  for (size_t helper = 1; helper < std::min(count, size_); ++helper) Schedule([loop] { loop->Help(); });
  loop->Help();
  loop->Wait();
}

}  // namespace scorenet
