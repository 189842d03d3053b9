#include "server/registry/version_cache.h"

#include <algorithm>

namespace scorenet {
namespace {

constexpr size_t kCapacity = 8;

}  // namespace

VersionHandle VersionCache::Find(std::string_view name, uint32_t number) {
  const std::lock_guard lock(mutex_);
  const auto found = std::ranges::find_if(
      versions_, [&](const VersionHandle& v) { return v->number() == number && v->info.model() == name; });
  if (found == versions_.end()) return nullptr;
  std::rotate(versions_.begin(), found, found + 1);
  return versions_.front();
}

absl::StatusOr<VersionHandle> VersionCache::Load(std::string_view name, uint32_t number) {
  const std::lock_guard lock(store_mutex_);
  if (VersionHandle found = Find(name, number)) return found;
  ASSIGN_OR_RETURN(VersionHandle loaded, LoadVersion(store_, name, number));
  Add(loaded);
  return loaded;
}

void VersionCache::Add(VersionHandle version) {
  VersionHandle evicted;  // freed after the lock
  const std::lock_guard lock(mutex_);
  versions_.push_front(std::move(version));
  if (versions_.size() <= kCapacity) return;
  evicted = std::move(versions_.back());
  versions_.pop_back();
}

absl::Status VersionCache::Prune() {
  const std::lock_guard store_lock(store_mutex_);
  std::unique_lock lock(mutex_);
  const std::deque<VersionHandle> held = versions_;
  lock.unlock();
  for (const VersionHandle& version : held) {
    absl::Status status = store_.Check({version->info.model(), version->number()});
    if (status.ok()) continue;
    if (!absl::IsNotFound(status)) return status;
    const std::lock_guard erasing(mutex_);
    std::erase(versions_, version);
  }
  return absl::OkStatus();
}

}  // namespace scorenet
