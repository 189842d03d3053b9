#include "server/registry/version_cache.h"

#include <algorithm>

#include "server/base/cancellation.h"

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

absl::StatusOr<VersionHandle> VersionCache::Load(std::string_view name, const StoredVersion& stored) {
  ASSIGN_OR_RETURN(const auto lock, LockUnlessCancelled(store_mutex_));
  if (VersionHandle found = Find(name, stored.version); found && found->fingerprint == stored.fingerprint)
    return found;
  ASSIGN_OR_RETURN(VersionHandle loaded, LoadVersion(store_, name, stored, memory_));
  Add(loaded);
  return loaded;
}

void VersionCache::Add(const VersionHandle& version) {
  std::deque<VersionHandle> old;  // freed after the lock
  const std::lock_guard lock(mutex_);
  old = std::exchange(versions_, {version});
  size_t bytes = version->bytes();
  for (const VersionHandle& other : old) {
    if (other->number() == version->number() && other->info.model() == version->info.model()) continue;
    if (versions_.size() < kCapacity && (bytes += other->bytes()) <= max_bytes_) versions_.push_back(other);
  }
}

absl::Status VersionCache::Prune() {
  ASSIGN_OR_RETURN(const auto store_lock, LockUnlessCancelled(store_mutex_));
  std::unique_lock lock(mutex_);
  const std::deque<VersionHandle> held = versions_;
  lock.unlock();
  for (const VersionHandle& version : held) {
    ASSIGN_OR_RETURN(const int64_t fingerprint, store_.Fingerprint(version->info.model(), version->number()));
    if (fingerprint == version->fingerprint) continue;
    const std::lock_guard erasing(mutex_);
    std::erase(versions_, version);
  }
  return absl::OkStatus();
}

}  // namespace scorenet
