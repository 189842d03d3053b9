#include "server/registry/registry.h"

#include <google/protobuf/util/time_util.h>
#include <spdlog/spdlog.h>

#include "server/base/limits.h"
#include "server/base/machine.h"
#include "server/model/serialize.h"

namespace scorenet {
namespace {

constexpr std::chrono::milliseconds kPollPeriod(200);
constexpr size_t kPollsPerSave = 25;

}  // namespace

absl::StatusOr<std::unique_ptr<Registry>> Registry::Open(std::unique_ptr<Store> store) {
  std::unique_ptr<Registry> registry(new Registry(std::move(store)));
  RETURN_IF_ERROR(registry->Refresh());
  registry->poller_ =
      std::jthread([self = registry.get()](const std::stop_token& stop) { self->Poll(stop); });
  return registry;
}

std::shared_ptr<const Registry::Snapshot> Registry::snapshot() const {
  const std::lock_guard lock(snapshot_mutex_);
  return snapshot_;
}

const absl::StatusOr<VersionHandle>* Registry::Look(const Snapshot& snapshot, const ModelRef& ref) {
  const auto model = snapshot.find(ref.name);
  if (model == snapshot.end()) return nullptr;
  const auto alias = model->second.aliases.find(ref.alias);
  const auto version =
      model->second.versions.find(alias != model->second.aliases.end() ? alias->second : ref.version);
  return version == model->second.versions.end() ? nullptr : &version->second;
}

VersionHandle Registry::Find(const ModelRef& ref) {
  const auto served = snapshot();
  if (const auto* found = Look(*served, ref)) return found->value_or(nullptr);
  return ref.version != 0 ? cache_.Find(ref.name, ref.version) : nullptr;
}

absl::StatusOr<VersionHandle> Registry::Resolve(const ModelRef& ref) {
  if (VersionHandle found = Find(ref)) return found;
  if (const auto served = snapshot(); const auto* found = Look(*served, ref)) return *found;
  if (ref.version != 0) return cache_.Load(ref.name, ref.version);
  // Another replica may have made it since the last poll.
  ASSIGN_OR_RETURN(const StoredVersion stored, store_->Describe(ref));
  return cache_.Load(ref.name, stored.version);
}

absl::StatusOr<VersionHandle> Registry::Resolve(const std::string& reference) {
  ASSIGN_OR_RETURN(const ModelRef ref, ModelRef::Parse(reference));
  return Resolve(ref);
}

std::vector<VersionHandle> Registry::LiveVersions() const {
  std::vector<VersionHandle> live;
  const auto served = snapshot();
  for (const auto& [name, model] : *served) {
    if (const auto* found = Look(*served, {name, 0, kLiveAlias}); found != nullptr && found->ok())
      live.push_back(**found);
  }
  return live;
}

absl::StatusOr<VersionHandle> Registry::FreshLive(std::string_view name) {
  const absl::StatusOr<StoredVersion> live = store_->Describe({name, 0, kLiveAlias});
  absl::StatusOr<VersionHandle> version = live.ok() ? Resolve(ModelRef{name, live->version}) : live.status();
  return absl::IsNotFound(version.status()) ? nullptr : version;
}

absl::StatusOr<uint32_t> Registry::Add(NewVersion placement, v1::VersionInfo info, const Model& model) {
  *info.mutable_create_time() = google::protobuf::util::TimeUtil::GetCurrentTime();
  info.clear_aliases();
  const std::string info_bytes = info.SerializeAsString();
  const std::string model_bytes = Serialize(model);
  if (model_bytes.empty() || model_bytes.size() > limits::kModelBytes) {
    return Exhausted("a model may take at most {} MB", limits::kModelBytes / limits::kMegabyte);
  }
  placement.info = info_bytes;
  placement.model = model_bytes;
  ASSIGN_OR_RETURN(const Store::Committed committed, store_->Commit(placement));
  if (committed.is_new) {
    info.set_model(std::string(placement.name));
    info.set_version(committed.version);
    cache_.Add(std::make_shared<const Version>(std::move(info), model));
  }
  RETURN_IF_ERROR(Publish(absl::OkStatus()));
  return committed.version;
}

absl::StatusOr<Store::Move> Registry::SetAlias(const ModelRef& target, std::string_view alias,
                                               std::optional<uint32_t> expected) {
  // Loading it first keeps an alias from ever moving to a damaged version.
  ASSIGN_OR_RETURN(const StoredVersion stored, store_->Describe(target));
  const ModelRef exact{target.name, stored.version};
  RETURN_IF_ERROR(Resolve(exact).status());
  absl::StatusOr<Store::Move> move = store_->SetAlias(exact, alias, expected);
  RETURN_IF_ERROR(Publish(move.status()));
  return move;
}

absl::Status Registry::DeleteAlias(std::string_view name, std::string_view alias) {
  return Publish(store_->DeleteAlias(name, alias));
}

absl::Status Registry::DeleteVersion(std::string_view name, uint32_t number) {
  return Publish(store_->DeleteVersion(name, number));
}

absl::Status Registry::DeleteModel(std::string_view name) { return Publish(store_->DeleteModel(name)); }

absl::Status Registry::Publish(const absl::Status& outcome) {
  // The change is durable, so it is acknowledged even if serving it has to wait for a poll.
  if (outcome.ok()) Refresh().IgnoreError();
  return outcome;
}

absl::Status Registry::Refresh() {
  const std::lock_guard lock(refresh_mutex_);
  ASSIGN_OR_RETURN(const int64_t revision, store_->Revision());
  if (revision == revision_) return absl::OkStatus();
  ASSIGN_OR_RETURN(Snapshot next, ReadSnapshot(*snapshot()));
  auto fresh = std::make_shared<const Snapshot>(std::move(next));
  {
    const std::lock_guard replacing(snapshot_mutex_);
    snapshot_.swap(fresh);
  }
  retired_.push_back(std::move(fresh));
  RETURN_IF_ERROR(cache_.Prune());
  revision_ = revision;
  return absl::OkStatus();
}

absl::StatusOr<Registry::Snapshot> Registry::ReadSnapshot(const Snapshot& old) {
  ASSIGN_OR_RETURN(auto all_aliases, store_->AllAliases());
  Snapshot next;
  for (auto& [name, aliases] : all_aliases) {
    Served& served = next[name];
    for (const auto& [alias, number] : served.aliases = std::move(aliases)) {
      if (served.versions.contains(number)) continue;
      absl::StatusOr<VersionHandle>& version = served.versions[number];
      if (const auto* kept = Look(old, {name, number})) {
        version = *kept;
        continue;
      }
      version = cache_.Find(name, number);
      if (*version == nullptr) version = LoadVersion(*store_, name, number);
      // Any other failure may pass, as when the version was deleted just now; the next poll tries again.
      if (!absl::IsDataLoss(version.status())) RETURN_IF_ERROR(version.status());
      if (!version.ok()) spdlog::error("{}@{} is not served: {}", name, alias, MessageOf(version.status()));
    }
  }
  return next;
}

void Registry::Poll(const std::stop_token& stop) {
  std::mutex mutex;
  std::condition_variable_any stopped;
  std::unique_lock lock(mutex);
  for (size_t polls = 1;
       !stopped.wait_for(lock, stop, kPollPeriod, [&stop] { return stop.stop_requested(); }); ++polls) {
    if (polls % kPollsPerSave == 0) traffic_.Save().IgnoreError();
    std::vector<std::shared_ptr<const Snapshot>> retired;
    if (const std::lock_guard taking(refresh_mutex_); !retired_.empty()) retired.swap(retired_);
    if (!retired.empty()) {
      retired.clear();
      ReleaseFreeMemory();
    }
    const absl::Status status = Refresh();
    const bool is_reachable = status.ok() || absl::IsNotFound(status);
    if (reaches_store_.exchange(is_reachable) == is_reachable) continue;
    is_reachable ? spdlog::info("the database is back")
                 : spdlog::error("serving from memory, as {}", MessageOf(status));
  }
  traffic_.Save().IgnoreError();
}

}  // namespace scorenet
