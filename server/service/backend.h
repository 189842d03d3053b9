#pragma once

#include <atomic>

#include "server/base/budget.h"
#include "server/base/limits.h"
#include "server/base/thread_pool.h"
#include "server/decisions/recorder.h"
#include "server/registry/registry.h"
#include "server/service/access.h"
#include "server/service/metrics.h"
#include "server/service/training_queue.h"

namespace scorenet {

// How the server's memory and scratch space are shared out.
struct Budgets {
  Budgets(size_t memory_bytes, size_t scratch_bytes);

  size_t process_bytes;
  // What is left for models, requests, answers and jobs, after the program itself and the messages on their
  // way in.
  Budget memory;
  // Part of `memory`.
  Budget models;
  // The part of `memory` for gRPC's requests that wait to be scored. The allocator keeps what they free apart
  // from the scorers' memory, so the two peaks add up.
  Budget queue;
  // For files in TMPDIR.
  Budget scratch;
  size_t max_message_bytes;
};

// The state that all calls share: the models, the access rules, the thread pools and the admission counters.
// Thread-safe.
struct Backend {
  enum class State { kServing, kDraining, kClosed, kStopped };

  Backend(Registry& models, Budgets& shares, Access rules, size_t threads)
      : registry(models),
        budgets(shares),
        access(std::move(rules)),
        scorers(threads),
        short_transformers(threads, ThreadPool::Priority::kBackground),
        long_transformers(threads, ThreadPool::Priority::kBackground),
        trainers(threads, ThreadPool::Priority::kBackground) {}

  // Waits until a job can have `bytes` of memory, or all that jobs can have, if that is less.
  absl::Status AwaitMemory(size_t bytes, Reservation& reservation) const;

  // Waits until the calls under way have ended, or until the deadline. Short calls are served meanwhile; then
  // every call is refused with UNAVAILABLE, which clients retry elsewhere.
  void Drain(std::chrono::steady_clock::time_point deadline);

  Registry& registry;
  Budgets& budgets;
  Access access;
  std::atomic<State> state = State::kServing;
  std::atomic<size_t> open_calls = 0;
  std::atomic<size_t> prediction_streams = 0;
  TrainingQueue trainings{limits::kRunningTrainings, limits::kOpenTrainings};
  // Null unless they are served.
  std::unique_ptr<Metrics> metrics;
  // For large predictions.
  ThreadPool scorers;
  // For models that have a transformer. Both give way to other predictions, and having two keeps a single
  // text from waiting behind a batch.
  ThreadPool short_transformers;
  ThreadPool long_transformers;
  // For predictions that have to wait for the store.
  ThreadPool loaders{2, ThreadPool::Priority::kBackground};
  ThreadPool trainers;
  Recorder recorder{registry, budgets.memory};
};

}  // namespace scorenet
