#include "server/base/background.h"

#include <sched.h>

#include <atomic>
#include <chrono>

namespace scorenet {
namespace {

std::atomic<bool> has_new_prediction = false;
std::atomic<std::chrono::steady_clock::time_point> predictions_seen_at;

}  // namespace

void MoveToBackground() {
  // A SCHED_BATCH thread does not preempt others when it wakes.
  const sched_param none{};
  sched_setscheduler(0, SCHED_BATCH, &none);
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
  if (now - predictions_seen_at.load() < 2s) sched_yield();
  // The thread then works for at least as long as it gave way beyond a prediction's usual time, which
  // guarantees it a share of a busy core. The least gap keeps the system call under 1% of the work.
  const auto after = std::chrono::steady_clock::now();
  next = after + std::max<std::chrono::nanoseconds>(60us, after - now - 500us);
}

}  // namespace scorenet
