#include <spdlog/spdlog.h>

#include "server/base/background.h"
#include "server/base/cancellation.h"
#include "server/base/machine.h"
#include "server/registry/registry.h"

namespace scorenet {
namespace {

// Implements how the Registry of registry.h follows the store.

constexpr std::chrono::milliseconds kPollPeriod(200);
constexpr size_t kPollsPerSave = 25;

}  // namespace

size_t Registry::Served::bytes() const {
  size_t total = 0;
  for (const auto& [number, version] : versions)
    total += version.ok() && *version != nullptr ? (*version)->bytes() : 0;
  return total;
}

absl::Status Registry::Refresh() {
  ASSIGN_OR_RETURN(const auto lock, LockUnlessCancelled(refresh_mutex_));
  ASSIGN_OR_RETURN(const Store::Position position, store_->PositionSince(position_));
  if (position.is_descendant && position.revision == position_.revision) return absl::OkStatus();
  RETURN_IF_ERROR(cache_.Prune());
  ASSIGN_OR_RETURN(auto changed,
                   store_->AliasesChangedAfter(position.is_descendant ? position_.revision : -1));
  if (!position.is_descendant) {
    // With more changes than there are tokens, it may only have moved on.
    if (position.revision < position_.revision + kKeptTokens) RETURN_IF_ERROR(LogLostVersions());
    for (const auto& [name, served] : served_) changed.try_emplace(name);
    for (const auto& [name, policy] : policies_) changed.try_emplace(name);
  }
  // Recording must not wait for a model to load.
  for (const auto& [name, aliased] : changed) ServePolicy(name, aliased.policy);
  for (auto& [name, aliased] : changed) RETURN_IF_ERROR(Serve(name, std::move(aliased)));
  position_ = position;
  return absl::OkStatus();
}

void Registry::ServePolicy(const std::string& name, const StoredPolicy& policy) {
  const std::lock_guard lock(served_mutex_);
  if (policy.records || policy.challenger != 0) {
    policies_[name] = std::make_shared<const ServedPolicy>(policy, FieldBinder({policy.id_field}));
  } else {
    policies_.erase(name);
  }
  has_policies_ = !policies_.empty();
}

absl::Status Registry::LogLostVersions() {
  if (position_.token != 0)
    spdlog::error(
        "the database has gone back, as after a failover or a restore; changes up to revision {} may be lost",
        position_.revision);
  for (const auto& [name, served] : served_) {
    for (const auto& [number, fingerprint] : served.fingerprints) {
      ASSIGN_OR_RETURN(const int64_t stored, store_->Fingerprint(name, number));
      if (stored == fingerprint || position_.token == 0) continue;
      spdlog::error("{}@{}, which was served, is lost{}", name, number,
                    stored != 0 ? "; another version has its number" : "");
      drift_.Forget(name, number);
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<VersionHandle> Registry::LoadIfRoom(const std::string& name, uint32_t number,
                                                   int64_t fingerprint, size_t room) {
  VersionHandle version = Find({name, number});
  if (version == nullptr || version->fingerprint != fingerprint) {
    ASSIGN_OR_RETURN(const StoredVersion stored, store_->Describe({name, number}));
    if (stored.model_bytes > room) return nullptr;
    absl::StatusOr<VersionHandle> loaded = LoadVersion(*store_, name, stored, memory_);
    if (absl::IsResourceExhausted(loaded.status())) return nullptr;
    ASSIGN_OR_RETURN(version, std::move(loaded));
  }
  return version->bytes() <= room ? version : nullptr;
}

absl::Status Registry::Serve(const std::string& name, Store::AliasedVersions aliased) {
  const auto old = served_.find(name);
  const size_t freed = old != served_.end() ? old->second.bytes() : 0;
  const size_t others = served_bytes_ - freed;
  // As in CheckRoom, a successor may be a quarter larger.
  const size_t room =
      std::max(memory_.limit() / 2 - std::min(others, memory_.limit() / 2), freed + freed / 4);
  Served next{std::move(aliased)};
  // The live version has the first claim on the memory.
  std::vector<std::pair<std::string, uint32_t>> aliases(next.aliases.begin(), next.aliases.end());
  std::stable_partition(aliases.begin(), aliases.end(),
                        [](const auto& alias) { return alias.first == kLiveAlias; });
  for (const auto& [alias, number] : aliases) {
    if (next.versions.contains(number)) continue;
    const absl::StatusOr<VersionHandle> version =
        LoadIfRoom(name, number, next.fingerprints.at(number), room - next.bytes());
    // Any other failure may pass, as when the version was deleted just now; the next poll tries again.
    if (!absl::IsDataLoss(version.status())) RETURN_IF_ERROR(version.status());
    if (!version.ok()) spdlog::error("{}@{} is not served: {}", name, alias, MessageOf(version.status()));
    if (version.ok() && *version == nullptr)
      spdlog::warn("{}@{} does not fit in memory, and is loaded on demand", name, alias);
    next.versions[number] = version;
  }
  served_bytes_ = others + next.bytes();
  const std::lock_guard lock(served_mutex_);
  Served before = std::exchange(served_[name], std::move(next));
  if (!before.versions.empty()) retired_.push_back(std::move(before));
  if (served_[name].aliases.empty()) served_.erase(name);
  return absl::OkStatus();
}

void Registry::Poll(const std::stop_token& stop) {
  using namespace std::chrono_literals;
  MoveToBackground();
  const auto save_drift = [this] {
    if (reaches_store_) WithWaitTimeout(1s, [this] { return drift_.Save(); }).IgnoreError();
  };
  std::mutex mutex;
  std::condition_variable_any stopped;
  std::unique_lock lock(mutex);
  for (size_t polls = 1;
       !stopped.wait_for(lock, stop, kPollPeriod, [&stop] { return stop.stop_requested(); }); ++polls) {
    absl::Status status = WithWaitTimeout(2500ms, [this] { return Refresh(); });
    // A refresh can fail, or wait behind another, while the store is well.
    if (!status.ok() && reaches_store_)
      status = WithWaitTimeout(500ms, [this] { return store_->PositionSince({}).status(); });
    if (absl::IsNotFound(status)) status = absl::OkStatus();
    if (reaches_store_.exchange(status.ok()) != status.ok()) {
      status.ok() ? spdlog::info("the database is back")
                  : spdlog::error("serving from memory, as {}", MessageOf(status));
    }
    if (polls % kPollsPerSave == 0) save_drift();
    std::vector<Served> retired;
    if (const std::lock_guard taking(served_mutex_); !retired_.empty()) retired.swap(retired_);
    if (!retired.empty()) {
      retired.clear();
      ReleaseFreeMemory();
    }
  }
  save_drift();
}

}  // namespace scorenet
