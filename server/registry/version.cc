#include "server/registry/version.h"

#include "server/model/migrate.h"
#include "server/model/serialize.h"

namespace scorenet {

const Explainer& Version::explainer() const {
  std::call_once(explainer_once_, [this] {
    explainer_.emplace(
        model, model.decision.has_positive() ? std::optional(model.decision.positive()) : std::nullopt);
  });
  return *explainer_;
}

absl::StatusOr<v1::VersionInfo> ParseInfo(std::string_view name, const StoredVersion& stored) {
  RETURN_IF_ERROR(stored.info.status());
  v1::VersionInfo info;
  if (!info.ParseFromString(*stored.info)) return Damaged(name, stored.version, "its record does not parse");
  MigrateRecord(info);
  info.set_model(std::string(name));
  info.set_version(stored.version);
  info.mutable_aliases()->Assign(stored.aliases.begin(), stored.aliases.end());
  return info;
}

absl::StatusOr<VersionHandle> LoadVersion(Store& store, std::string_view name, const StoredVersion& stored,
                                          Budget& memory) {
  const uint32_t number = stored.version;
  // It is held as bytes, as a message and as weights.
  Reservation loading(memory);
  RETURN_IF_ERROR(loading.Resize(3 * stored.model_bytes, fmt::format("loading {}@{}", name, number)));
  ASSIGN_OR_RETURN(v1::VersionInfo info, ParseInfo(name, stored));
  info.clear_aliases();
  ASSIGN_OR_RETURN(const std::string bytes, store.ReadModel(name, number));
  absl::StatusOr<Model> model = Deserialize(bytes);
  if (!model.ok()) return Damaged(name, number, MessageOf(model.status()));
  return std::make_shared<const Version>(std::move(info), *std::move(model), stored.fingerprint, memory);
}

}  // namespace scorenet
