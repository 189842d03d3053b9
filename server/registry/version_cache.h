#pragma once

#include <deque>
#include <mutex>

#include "server/registry/version.h"

namespace scorenet {

// The few versions that were last loaded on demand or just stored, least recently used out first.
// Thread-safe.
class VersionCache {
 public:
  // It keeps at most `max_bytes`, but always the latest version.
  VersionCache(Store& store, Budget& memory, size_t max_bytes)
      : store_(store), memory_(memory), max_bytes_(max_bytes) {}

  // Null if it is not here. It never waits for the store.
  VersionHandle Find(std::string_view name, uint32_t number);
  // Loads it if need be, once however many ask.
  absl::StatusOr<VersionHandle> Load(std::string_view name, const StoredVersion& stored);
  void Add(const VersionHandle& version);
  // Forgets those that the store no longer has, or has with other content.
  absl::Status Prune();

 private:
  Store& store_;
  Budget& memory_;
  size_t max_bytes_;
  // Held while the store is asked, so that a prune cannot miss a load that is under way.
  std::timed_mutex store_mutex_;
  std::mutex mutex_;
  // The most recently used first.
  std::deque<VersionHandle> versions_;
};

}  // namespace scorenet
