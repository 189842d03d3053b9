#pragma once

#include <deque>
#include <mutex>

#include "server/registry/version.h"

namespace scorenet {

// A small LRU cache of the versions that were requested by number or just stored. Thread-safe.
class VersionCache {
 public:
  explicit VersionCache(Store& store) : store_(store) {}

  // Null if it is not here. It never waits for the store.
  VersionHandle Find(std::string_view name, uint32_t number);

  // Loads it on a miss; concurrent callers share one load.
  absl::StatusOr<VersionHandle> Load(std::string_view name, uint32_t number);

  void Add(VersionHandle version);

  // Forgets those that the store no longer has.
  absl::Status Prune();

 private:
  Store& store_;
  // Held while the store is asked, so that a prune cannot miss a load that is under way.
  std::mutex store_mutex_;
  std::mutex mutex_;
  // The most recently used first.
  std::deque<VersionHandle> versions_;
};

}  // namespace scorenet
