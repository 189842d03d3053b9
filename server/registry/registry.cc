#include "server/registry/registry.h"

#include <google/protobuf/util/time_util.h>
#include <spdlog/spdlog.h>

#include "server/base/background.h"
#include "server/base/limits.h"
#include "server/base/machine.h"
#include "server/base/status.h"
#include "server/model/migrate.h"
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

absl::StatusOr<VersionHandle> Registry::FindServed(const ModelRef& ref) const {
  const std::lock_guard lock(served_mutex_);
  const auto model = served_.find(ref.name);
  if (model == served_.end()) return nullptr;
  const auto& [aliases, versions] = model->second;
  const auto alias = aliases.find(ref.alias);
  const auto version = versions.find(alias != aliases.end() ? alias->second : ref.version);
  return version == versions.end() ? nullptr : version->second;
}

VersionHandle Registry::Find(const ModelRef& ref) {
  VersionHandle found = FindServed(ref).value_or(nullptr);
  return found == nullptr && ref.version != 0 ? cache_.Find(ref.name, ref.version) : found;
}

absl::StatusOr<VersionHandle> Registry::Resolve(const ModelRef& ref) {
  if (VersionHandle found = Find(ref)) return found;
  RETURN_IF_ERROR(FindServed(ref).status());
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
  const std::lock_guard lock(served_mutex_);
  for (const auto& [name, model] : served_) {
    const auto alias = model.aliases.find(kLiveAlias);
    if (alias != model.aliases.end() && model.versions.at(alias->second).ok())
      live.push_back(*model.versions.at(alias->second));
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
  placement.format = kModelFormat;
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
  ASSIGN_OR_RETURN(auto changed, store_->AliasesChangedAfter(revision_));
  for (auto& [name, aliases] : changed) RETURN_IF_ERROR(Serve(name, std::move(aliases)));
  RETURN_IF_ERROR(cache_.Prune());
  revision_ = revision;
  return absl::OkStatus();
}

absl::Status Registry::Serve(const std::string& name, Aliases aliases) {
  Served next{std::move(aliases)};
  for (const auto& [alias, number] : next.aliases) {
    if (next.versions.contains(number)) continue;
    absl::StatusOr<VersionHandle>& version = next.versions[number] = Find({name, number});
    if (*version == nullptr) version = LoadVersion(*store_, name, number);
    // Other failures may be transient, as when the version was just deleted; the next poll retries.
    if (!absl::IsDataLoss(version.status())) RETURN_IF_ERROR(version.status());
    if (!version.ok()) spdlog::error("{}@{} is not served: {}", name, alias, MessageOf(version.status()));
  }
  const std::lock_guard lock(served_mutex_);
  Served before = std::exchange(served_[name], std::move(next));
  if (!before.versions.empty()) retired_.push_back(std::move(before));
  if (served_[name].aliases.empty()) served_.erase(name);
  return absl::OkStatus();
}

void Registry::Poll(const std::stop_token& stop) {
  MoveToBackground();
  std::mutex mutex;
  std::condition_variable_any stopped;
  std::unique_lock lock(mutex);
  for (size_t polls = 1;
       !stopped.wait_for(lock, stop, kPollPeriod, [&stop] { return stop.stop_requested(); }); ++polls) {
    if (polls % kPollsPerSave == 0) drift_.Save().IgnoreError();
    std::vector<Served> retired;
    if (const std::lock_guard taking(refresh_mutex_); !retired_.empty()) retired.swap(retired_);
    if (!retired.empty()) {
      retired.clear();
      ReleaseFreeMemory();
    }
    const absl::Status status = CatchExceptions([this] { return Refresh(); });
    const bool is_reachable = status.ok() || absl::IsNotFound(status);
    if (reaches_store_.exchange(is_reachable) == is_reachable) continue;
    is_reachable ? spdlog::info("the database is back")
                 : spdlog::error("serving from memory, as {}", MessageOf(status));
  }
  drift_.Save().IgnoreError();
}

}  // namespace scorenet
