#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

namespace scorenet {

// Limits how many unary requests are being received at once. A message's size is unknown until it is whole,
// so this is what bounds the memory of a burst; the other callers wait, held back by HTTP/2's flow control.
// Thread-safe.
class ReadGate {
 public:
  // While the process holds under `max_resident_bytes`, reads that have stalled stop counting.
  ReadGate(size_t places, size_t max_resident_bytes);

  // Calls `read` now or later, on any thread. Pass its argument to Leave when the read has ended.
  void Enter(std::function<void(size_t round)> read);
  void Leave(size_t round);

 private:
  void AdmitWaiting(std::unique_lock<std::mutex>& lock, size_t places);
  void Watch(const std::stop_token& stop);

  size_t places_;
  size_t max_resident_bytes_;
  std::mutex mutex_;
  std::deque<std::function<void(size_t)>> waiting_;
  // Only reads that started in this round count.
  size_t round_ = 0;
  size_t reading_ = 0;
  size_t ended_ = 0;
  std::jthread watcher_;
};

}  // namespace scorenet
