#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>

#include "server/base/status.h"

namespace scorenet {

// While it lives, this thread's waits (for the database, a lock, memory or a turn) end with the error that
// `check` returns, and a transaction does not commit after one. Scopes nest, and only the innermost counts.
class CancellationScope {
 public:
  explicit CancellationScope(std::function<absl::Status()> check)
      : check_(std::move(check)), outer_(std::exchange(innermost_, this)) {}
  ~CancellationScope() { innermost_ = outer_; }
  CancellationScope(const CancellationScope&) = delete;
  CancellationScope& operator=(const CancellationScope&) = delete;

  static absl::Status Check() { return innermost_ != nullptr ? innermost_->check_() : absl::OkStatus(); }

 private:
  static inline thread_local const CancellationScope* innermost_ = nullptr;
  std::function<absl::Status()> check_;
  const CancellationScope* outer_;
};

// Nothing signals a cancellation, so a wait looks for one this often.
constexpr std::chrono::milliseconds kCancellationPeriod(50);

// Runs `work` until it has spent `time` in waits. A scope is checked once for each period of a wait, so work
// that only takes long, such as loading a large model, is not cut short.
inline absl::Status WithWaitTimeout(std::chrono::milliseconds time,
                                    const std::function<absl::Status()>& work) {
  const CancellationScope scope([time, periods = time / kCancellationPeriod]() mutable {
    return --periods >= 0 ? absl::OkStatus()
                          : Error(absl::StatusCode::kUnavailable, "the database has not answered for {} ms",
                                  time.count());
  });
  return CatchExceptions(work);
}

// Takes the lock, unless the thread's scope is cancelled first.
inline absl::StatusOr<std::unique_lock<std::timed_mutex>> LockUnlessCancelled(std::timed_mutex& mutex) {
  std::unique_lock lock(mutex, std::defer_lock);
  // ThreadSanitizer knows only the wait on the system clock.
  while (!lock.try_lock_until(std::chrono::system_clock::now() + kCancellationPeriod))
    RETURN_IF_ERROR(CancellationScope::Check());
  return lock;
}

// Waits until `is_ready()`, or until the thread's scope is cancelled.
absl::Status AwaitUnlessCancelled(std::condition_variable& changed, std::unique_lock<std::mutex>& lock,
                                  const auto& is_ready) {
  while (!changed.wait_for(lock, kCancellationPeriod, is_ready)) {
    lock.unlock();
    absl::Status status = CancellationScope::Check();
    lock.lock();
    if (!status.ok()) return status;
  }
  return absl::OkStatus();
}

}  // namespace scorenet
