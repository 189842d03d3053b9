#include "server/registry/registry.h"

#include <google/protobuf/util/time_util.h>

#include "server/base/limits.h"
#include "server/base/status.h"
#include "server/model/migrate.h"
#include "server/model/serialize.h"

namespace scorenet {

absl::StatusOr<std::unique_ptr<Registry>> Registry::Open(std::unique_ptr<Store> store, Budget& memory) {
  std::unique_ptr<Registry> registry(new Registry(std::move(store), memory));
  RETURN_IF_ERROR(registry->Refresh());
  registry->poller_ =
      std::jthread([self = registry.get()](const std::stop_token& stop) { self->Poll(stop); });
  return registry;
}

absl::StatusOr<VersionHandle> Registry::FindOrDamage(const ModelRef& ref) {
  uint32_t number = ref.version;
  if (const std::lock_guard lock(served_mutex_); !served_.empty()) {
    if (const auto model = served_.find(ref.name); model != served_.end()) {
      const Served& served = model->second;
      if (const auto alias = served.aliases.find(ref.alias); alias != served.aliases.end())
        number = alias->second;
      const auto version = served.versions.find(number);
      if (version != served.versions.end() && (!version->second.ok() || *version->second != nullptr))
        return version->second;
    }
  }
  return number != 0 ? cache_.Find(ref.name, number) : nullptr;
}

VersionHandle Registry::Find(const ModelRef& ref) { return FindOrDamage(ref).value_or(nullptr); }

absl::StatusOr<VersionHandle> Registry::Resolve(const ModelRef& ref) {
  ASSIGN_OR_RETURN(VersionHandle found, FindOrDamage(ref));
  // Another replica may have made it since the last poll.
  return found != nullptr ? found : ResolveFresh(ref);
}

absl::StatusOr<VersionHandle> Registry::ResolveFresh(const ModelRef& ref) {
  ASSIGN_OR_RETURN(const StoredVersion stored, store_->Describe(ref));
  ASSIGN_OR_RETURN(VersionHandle found, FindOrDamage({ref.name, stored.version}));
  return found != nullptr && found->fingerprint == stored.fingerprint ? found : cache_.Load(ref.name, stored);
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
    if (alias != model.aliases.end() && model.versions.at(alias->second).value_or(nullptr) != nullptr)
      live.push_back(*model.versions.at(alias->second));
  }
  return live;
}

absl::Status Registry::CheckRoom(std::string_view name, std::string_view alias, size_t bytes) {
  const VersionHandle replaced = Find({name, 0, alias});
  const size_t freed = replaced != nullptr ? replaced->bytes() : 0;
  // A successor of about the same size is always let in, so that a full server can still be retrained.
  if (served_bytes_ + bytes <= memory_.limit() / 2 + freed || bytes <= freed + freed / 4)
    return absl::OkStatus();
  return Exhausted(
      "it does not fit in memory: it takes {} MB, and the versions with an alias take {} of the {} MB that "
      "they may. Delete a model or an alias, or give the server more memory",
      bytes / limits::kMegabyte + 1, served_bytes_ / limits::kMegabyte,
      memory_.limit() / 2 / limits::kMegabyte);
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
  // In the order of VersionInfo::Origin.
  placement.action = std::to_array({"train", "update", "threshold", "import"}).at(info.origin());
  placement.format = kModelFormat;
  placement.parent = info.origin() == v1::VersionInfo::TRAINED ? 0 : info.parent();
  ASSIGN_OR_RETURN(const Store::Committed committed, store_->Commit(placement));
  if (committed.is_new) {
    info.set_model(std::string(placement.name));
    info.set_version(committed.version);
    cache_.Add(std::make_shared<const Version>(std::move(info), model, committed.fingerprint, memory_));
  }
  Refresh().IgnoreError();
  return committed.version;
}

absl::StatusOr<Store::Move> Registry::SetAlias(const ModelRef& target, std::string_view alias,
                                               std::optional<uint32_t> expected, const Author& author) {
  // Loading it first keeps an alias from ever moving to a damaged version.
  ASSIGN_OR_RETURN(const VersionHandle version, ResolveFresh(target));
  const ModelRef exact{target.name, version->number()};
  if (version != Find({target.name, 0, kLiveAlias}))
    RETURN_IF_ERROR(CheckRoom(target.name, alias, version->bytes()));
  return Change([&](Store& store) { return store.SetAlias(exact, alias, expected, author); });
}

bool Registry::IsServed(std::string_view name) const {
  const std::lock_guard lock(served_mutex_);
  return served_.contains(name);
}

PolicyHandle Registry::PolicyOf(std::string_view name) const {
  if (!has_policies_) return nullptr;
  const std::lock_guard lock(served_mutex_);
  const auto found = policies_.find(name);
  return found != policies_.end() ? found->second : nullptr;
}

}  // namespace scorenet
