#pragma once

#include <atomic>

#include "server/base/limits.h"
#include "server/base/thread_pool.h"
#include "server/registry/registry.h"
#include "server/service/access.h"
#include "server/service/metrics.h"
#include "server/service/training_queue.h"

namespace scorenet {

// The state that all calls share: the models, the access rules, the thread pools and the admission counters.
// Thread-safe.
struct Backend {
  Backend(Registry& models, Access rules, size_t threads, size_t memory_bytes)
      : registry(models),
        access(std::move(rules)),
        scorers(threads),
        trainers(threads, ThreadPool::Priority::kBackground),
        // A third is kept for the models that are served and for requests.
        memory_for_a_training(memory_bytes / 3 * 2 / limits::kRunningTrainings) {}

  Registry& registry;
  Access access;
  // For large predictions.
  ThreadPool scorers;
  // For predictions that have to wait for the store.
  ThreadPool loaders{2, ThreadPool::Priority::kBackground};
  ThreadPool trainers;
  TrainingQueue trainings{limits::kRunningTrainings, limits::kOpenTrainings};
  size_t memory_for_a_training;
  // Large predictions that were handed to a pool and have not finished there.
  std::atomic<size_t> waiting_predictions = 0;
  std::atomic<size_t> prediction_streams = 0;
  // Null unless metrics are enabled.
  std::unique_ptr<Metrics> metrics;
};

}  // namespace scorenet
