#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "server/registry/drift_counters.h"
#include "server/registry/version_cache.h"

namespace scorenet {

// The named models being served. It keeps every version that has an alias in memory, and follows what
// other replicas change in the store. Thread-safe.
class Registry {
 public:
  // Loads the aliased versions. A damaged one is logged, and fails only its own calls.
  static absl::StatusOr<std::unique_ptr<Registry>> Open(std::unique_ptr<Store> store);

  // The version if it is in memory, else null. It never waits for the store or for a training.
  VersionHandle Find(const ModelRef& ref);

  // The version that `ref` points to now, loaded if need be.
  absl::StatusOr<VersionHandle> Resolve(const ModelRef& ref);
  absl::StatusOr<VersionHandle> Resolve(const std::string& reference);

  // The live version according to the store, or null if there is none.
  absl::StatusOr<VersionHandle> FreshLive(std::string_view name);

  // Stores the model with `placement`'s name, request id and conditions, and returns its number.
  absl::StatusOr<uint32_t> Add(NewVersion placement, v1::VersionInfo info, const Model& model);

  absl::StatusOr<Store::Move> SetAlias(const ModelRef& target, std::string_view alias,
                                       std::optional<uint32_t> expected);
  absl::Status DeleteAlias(std::string_view name, std::string_view alias);
  absl::Status DeleteVersion(std::string_view name, uint32_t number);
  absl::Status DeleteModel(std::string_view name);

  // In the order of their names.
  std::vector<VersionHandle> LiveVersions() const;
  DriftCounters& drift() { return drift_; }
  bool reaches_store() const { return reaches_store_; }

  // For reading. A change made through it is noticed only at the next poll.
  Store& store() { return *store_; }

 private:
  struct Served {
    Aliases aliases;
    std::map<uint32_t, absl::StatusOr<VersionHandle>> versions;
  };

  explicit Registry(std::unique_ptr<Store> store)
      : store_(std::move(store)), cache_(*store_), drift_(*store_) {}

  // Null if no alias points to it.
  absl::StatusOr<VersionHandle> FindServed(const ModelRef& ref) const;
  // Catches up with the store. If that fails, what is served stays as it is.
  absl::Status Refresh();
  absl::Status Serve(const std::string& name, Aliases aliases);
  // After a successful change, refreshes what is served. Returns `outcome`.
  absl::Status Publish(const absl::Status& outcome);
  void Poll(const std::stop_token& stop);

  std::unique_ptr<Store> store_;
  VersionCache cache_;
  DriftCounters drift_;
  // Held only to look one model up, or to swap it.
  mutable std::mutex served_mutex_;
  std::map<std::string, Served, std::less<>> served_;

  std::mutex refresh_mutex_;
  int64_t revision_ = -1;
  // Kept until a later poll, so that a large model is freed there and not by the last request to use it.
  std::vector<Served> retired_;
  std::atomic<bool> reaches_store_ = true;
  std::jthread poller_;
};

}  // namespace scorenet
