#pragma once

#include "server/base/workers.h"
#include "server/registry/registry.h"
#include "server/rpc/access.h"
#include "server/rpc/metrics.h"
#include "server/rpc/stall_watch.h"
#include "server/rpc/training_queue.h"

namespace scorenet {

// What the handlers work with. Thread-safe.
struct Backend {
  Backend(Registry& models, Access rules, size_t threads, size_t memory_bytes,
          std::chrono::milliseconds patience);

  Registry& registry;
  Access access;
  // For large predictions.
  Workers scorers;
  // For predictions that have to wait for the store.
  Workers loaders;
  Workers trainers;
  TrainingQueue trainings;
  size_t memory_for_a_training;
  StallWatch stalls;
  // Large predictions that were handed to a pool and have not finished there.
  std::atomic<size_t> waiting_predictions = 0;
  std::atomic<size_t> prediction_streams = 0;
  // Null unless they are served.
  std::unique_ptr<Metrics> metrics;
};

}  // namespace scorenet
