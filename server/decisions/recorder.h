#pragma once

#include <condition_variable>
#include <thread>

#include "server/base/thread_pool.h"
#include "server/registry/registry.h"

namespace scorenet {

// A call's decisions on their way to the store.
struct PendingDecisions {
  DecisionBatch batch;
  // The version that is to score them once they are stored, or 0.
  uint32_t shadow = 0;
  std::optional<Reservation> memory;
};

// Stores decisions, all that are waiting in one transaction, so that calls share the wait for the disk. It
// also runs shadows and deletes what has expired. Thread-safe.
class Recorder {
 public:
  using Done = std::function<void(absl::Status)>;

  // Both must outlive it.
  Recorder(Registry& registry, Budget& memory);

  // Calls `done` on the recorder's thread, once the decisions are durable or cannot be stored. It must not
  // block.
  void Submit(PendingDecisions decisions, Done done);

  // Rows that a shadow failed on, or had no time for.
  uint64_t unshadowed_rows() const { return unshadowed_rows_; }

 private:
  struct Waiting {
    PendingDecisions decisions;
    // Null for a shadow's scores.
    Done done;
  };

  void WriteUntil(const std::stop_token& stop);
  void Write(std::vector<Waiting>& group);
  void StartShadow(PendingDecisions decisions);
  absl::Status RunShadow(PendingDecisions& decisions);
  void ExpireUntil(const std::stop_token& stop);

  Registry& registry_;
  // So that a slow shadow cannot take the callers' memory.
  Budget shadow_memory_;
  std::atomic<uint64_t> unshadowed_rows_ = 0;
  std::mutex mutex_;
  std::condition_variable_any submitted_;
  std::vector<Waiting> waiting_;
  std::stop_token stopping_;
  ThreadPool shadows_{1, ThreadPool::Priority::kBackground};
  std::jthread expirer_;
  std::jthread writer_;
};

}  // namespace scorenet
