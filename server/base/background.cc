#include "server/base/background.h"

#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <chrono>

namespace scorenet {

void MoveToBackground() {
  // Nice 10 gets a tenth of a serving thread's CPU share: out of its way, yet not starved on a busy server.
  constexpr int kNice = 10;
  setpriority(PRIO_PROCESS, gettid(), kNice);
  // A SCHED_BATCH thread does not preempt others when it wakes.
  const sched_param none{};
  sched_setscheduler(0, SCHED_BATCH, &none);
}

void Yield() {
  // Keeps the system call under 1% of the work.
  constexpr std::chrono::microseconds kMinGap(60);
  thread_local const bool is_background = sched_getscheduler(0) == SCHED_BATCH;
  thread_local std::chrono::steady_clock::time_point last;
  if (!is_background) return;
  const auto now = std::chrono::steady_clock::now();
  if (now - last < kMinGap) return;
  last = now;
  sched_yield();
}

}  // namespace scorenet
