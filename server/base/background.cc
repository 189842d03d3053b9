#include "server/base/background.h"

#include <sched.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <chrono>
#include <utility>

namespace scorenet {
namespace {

std::atomic<bool> has_new_prediction = false;
std::atomic<std::chrono::steady_clock::time_point> predictions_seen_at;

std::chrono::nanoseconds ThreadCpuTime() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

}  // namespace

void MoveToBackground() {
  // A SCHED_BATCH thread does not preempt others when it wakes. From Linux 6.12 on, a thread that asks for
  // long slices is also preempted at once by others when they wake, at the same share of the core. This is
  // sched_attr.
  const struct {
    uint32_t size = 48;
    uint32_t policy = SCHED_BATCH;
    uint64_t flags = 0;
    int32_t nice = getpriority(PRIO_PROCESS, 0);
    uint32_t priority = 0;
    uint64_t slice_nanoseconds = 10'000'000;
    std::array<uint64_t, 2> unused{};
  } attributes;
  syscall(SYS_sched_setattr, 0, &attributes, 0);
}

void NotePrediction() {
  // Reading first keeps the cache line shared among the serving threads.
  if (!has_new_prediction.load(std::memory_order_relaxed))
    has_new_prediction.store(true, std::memory_order_relaxed);
}

void Yield() {
  using namespace std::chrono_literals;
  thread_local const bool is_background = sched_getscheduler(0) == SCHED_BATCH;
  thread_local std::chrono::steady_clock::time_point next;
  if (!is_background) return;
  const auto now = std::chrono::steady_clock::now();
  if (now < next) return;
  if (now - predictions_seen_at.load() > 100ms && has_new_prediction.exchange(false))
    predictions_seen_at = now;
  // This gap keeps the system calls under 1% of the work.
  next = now + 60us;
  if (now - predictions_seen_at.load() > 2s) return;

  // Over any 100 ms or so, the thread gives way for no longer than it has worked. That guarantees it a third
  // of a core that something else would fill.
  thread_local std::chrono::nanoseconds credit = 100ms;
  thread_local std::chrono::nanoseconds last_worked{};
  const std::chrono::nanoseconds worked = ThreadCpuTime();
  credit = std::min<std::chrono::nanoseconds>(100ms, credit + worked - std::exchange(last_worked, worked));
  if (credit <= 0ns) return;
  sched_yield();
  const auto after = std::chrono::steady_clock::now();
  credit -= after - now;
  next = after + 60us;
}

}  // namespace scorenet
