#pragma once

#include <mutex>
#include <thread>

#include "server/registry/drift_counters.h"
#include "server/registry/version_cache.h"

namespace scorenet {

// A model's policy, as predictions read it.
struct ServedPolicy : StoredPolicy {
  FieldBinder id_binder;
};
using PolicyHandle = std::shared_ptr<const ServedPolicy>;

// The named models being served. It keeps the versions that have an alias in memory, as far as they fit, and
// follows what other replicas change in the store, even if the store goes back in time. Thread-safe.
class Registry {
 public:
  // Loads the aliased versions. A damaged one is logged, and fails only its own calls. Versions are charged
  // to `memory`, which must outlive them; the aliased ones may take half of it.
  static absl::StatusOr<std::unique_ptr<Registry>> Open(std::unique_ptr<Store> store, Budget& memory);

  // The version if it is in memory, else null. It never waits for the store or for a training.
  VersionHandle Find(const ModelRef& ref);
  // The version that `ref` points to now, loaded if need be.
  absl::StatusOr<VersionHandle> Resolve(const ModelRef& ref);
  absl::StatusOr<VersionHandle> Resolve(const std::string& reference);
  // The same according to the store, and not to the last poll. Every change starts from this.
  absl::StatusOr<VersionHandle> ResolveFresh(const ModelRef& ref);

  // RESOURCE_EXHAUSTED if the aliased versions would no longer fit, were `alias` moved to a model of this
  // size.
  absl::Status CheckRoom(std::string_view name, std::string_view alias, size_t bytes);

  // Stores the model with `placement`'s name, request id and conditions, and returns its number.
  absl::StatusOr<uint32_t> Add(NewVersion placement, v1::VersionInfo info, const Model& model);
  absl::StatusOr<Store::Move> SetAlias(const ModelRef& target, std::string_view alias,
                                       std::optional<uint32_t> expected, const Author& author = {});
  // Runs another of the store's changes, and serves its result at once. Returns what `change` does.
  auto Change(const auto& change) {
    auto outcome = change(*store_);
    // The change is durable, so it is acknowledged even if serving it has to wait for a poll.
    if (outcome.ok()) Refresh().IgnoreError();
    return outcome;
  }

  // Whether the model has a version with an alias, as of the last poll.
  bool IsServed(std::string_view name) const;
  // Null if the model neither records nor has a challenger. It never waits for the store.
  PolicyHandle PolicyOf(std::string_view name) const;

  // Those that are kept in memory, in the order of their names.
  std::vector<VersionHandle> LiveVersions() const;
  DriftCounters& drift() { return drift_; }
  const Budget& memory() const { return memory_; }
  // It turns false within four seconds of the store's last answer.
  bool reaches_store() const { return reaches_store_; }
  // For reading. A change made through it is noticed only at the next poll.
  Store& store() { return *store_; }

 private:
  struct Served : Store::AliasedVersions {
    // Null for one that did not fit, and is loaded on demand.
    std::map<uint32_t, absl::StatusOr<VersionHandle>> versions;

    size_t bytes() const;
  };

  Registry(std::unique_ptr<Store> store, Budget& memory)
      : store_(std::move(store)),
        memory_(memory),
        cache_(*store_, memory, memory.limit() / 8),
        drift_(*store_) {}

  // The version if it is in memory, else null; or why it is damaged.
  absl::StatusOr<VersionHandle> FindOrDamage(const ModelRef& ref);
  // Catches up with the store. If that fails, what is served stays as it is.
  absl::Status Refresh();
  // Names the served versions that the store no longer has as they were.
  absl::Status LogLostVersions();
  absl::Status Serve(const std::string& name, Store::AliasedVersions aliased);
  absl::StatusOr<VersionHandle> LoadIfRoom(const std::string& name, uint32_t number, int64_t fingerprint,
                                           size_t room);
  void ServePolicy(const std::string& name, const StoredPolicy& policy);
  void Poll(const std::stop_token& stop);

  std::unique_ptr<Store> store_;
  Budget& memory_;
  VersionCache cache_;
  DriftCounters drift_;

  // Held only to look one model up, or to swap it. Only a refresh writes.
  mutable std::mutex served_mutex_;
  std::map<std::string, Served, std::less<>> served_;
  std::map<std::string, PolicyHandle, std::less<>> policies_;
  // Saves the lock where no model has one.
  std::atomic<bool> has_policies_ = false;
  // Kept until a later poll, so that a large model is freed there and not by the last request to use it.
  std::vector<Served> retired_;
  std::atomic<size_t> served_bytes_ = 0;

  std::timed_mutex refresh_mutex_;
  Store::Position position_;

  std::atomic<bool> reaches_store_ = true;
  std::jthread poller_;
};

}  // namespace scorenet
