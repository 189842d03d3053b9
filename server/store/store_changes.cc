// Store's writes to versions and aliases.

#include "server/base/background.h"
#include "server/base/limits.h"
#include "server/store/queries.h"
#include "server/store/store.h"

namespace scorenet {
namespace {

absl::Status CheckAliasIsAt(sql::Session& session, std::string_view name, std::string_view alias,
                            uint32_t expected) {
  ASSIGN_OR_RETURN(const uint32_t actual, queries::AliasTarget(session, name, alias));
  if (actual == expected) return absl::OkStatus();
  return Error(absl::StatusCode::kAborted, "{}@{} is version {}, and not {} as expected", name, alias, actual,
               expected);
}

// Stamps the name with the current revision, so that replicas reload its aliases.
absl::Status Touch(sql::Session& session, std::string_view name) {
  return session.Do(
      "UPDATE scorenet_names SET revision = (SELECT revision FROM scorenet_state) WHERE name = $1", {name});
}

absl::Status PointAlias(sql::Session& session, std::string_view name, std::string_view alias,
                        uint32_t version) {
  RETURN_IF_ERROR(Touch(session, name));
  return session.Do(
      "INSERT INTO scorenet_aliases VALUES ($1, $2, $3) ON CONFLICT (name, alias) DO UPDATE SET version = $3",
      {name, alias, version});
}

absl::Status CheckRoomFor(sql::Session& session, std::string_view name) {
  // Counting is slow, but each model has a name and has raised the revision, so it is seldom needed.
  ASSIGN_OR_RETURN(const size_t changes, session.Number("SELECT revision FROM scorenet_state"));
  if (changes <= limits::kModels || queries::CheckModel(session, name).ok()) return absl::OkStatus();
  ASSIGN_OR_RETURN(const size_t names, session.Number("SELECT count(*) FROM scorenet_names"));
  if (names < limits::kModels) return absl::OkStatus();
  ASSIGN_OR_RETURN(const size_t models, session.Number("SELECT count(DISTINCT name) FROM scorenet_versions"));
  return models < limits::kModels
             ? absl::OkStatus()
             : Exhausted("the server holds at most {} models; delete some", limits::kModels);
}

absl::StatusOr<uint32_t> AllocateVersionNumber(sql::Session& session, std::string_view name) {
  RETURN_IF_ERROR(CheckRoomFor(session, name));
  return session.Number(
      "INSERT INTO scorenet_names VALUES ($1, 1, 0) ON CONFLICT (name) DO UPDATE "
      "SET last_version = scorenet_names.last_version + 1 RETURNING last_version",
      {name});
}

// Deletes the versions from `low` to `high`. The name's last number stays, so that none is used again.
absl::Status DeleteVersions(sql::Session& session, std::string_view name, uint32_t low, uint32_t high) {
  for (const char* table : {"scorenet_aliases", "scorenet_pieces", "scorenet_traffic", "scorenet_versions"}) {
    RETURN_IF_ERROR(
        session.Do(fmt::format("DELETE FROM {} WHERE name = $1 AND version BETWEEN $2 AND $3", table).c_str(),
                   {name, low, high}));
  }
  return Touch(session, name);
}

}  // namespace

absl::StatusOr<std::unique_ptr<Store>> Store::Open(sql::Connector connector) {
  std::unique_ptr<Store> store(new Store(std::move(connector)));
  RETURN_IF_ERROR(store->database_.Prepare());
  return store;
}

absl::StatusOr<Store::Committed> Store::Commit(const NewVersion& version) {
  const int64_t info_checksum = queries::Checksum(version.info);
  const int64_t model_checksum = queries::Checksum(version.model);
  TopLayer top;
  int64_t parent_fingerprint = 0;
  if (version.parent != 0) {
    ASSIGN_OR_RETURN(parent_fingerprint, Fingerprint(version.name, version.parent));
    if (const absl::StatusOr<LayeredBytes> parent = ReadChecked(version.name, version.parent); parent.ok())
      top = ChooseTopLayer(version.model, parent->bytes, parent->layers);
  }
  return database_.Change([&](sql::Session& session) -> absl::StatusOr<Committed> {
    ASSIGN_OR_RETURN(const uint32_t earlier,
                     queries::VersionOfRequest(session, version.name, version.request_id));
    if (earlier != 0) return Committed{earlier, false};
    RETURN_IF_ERROR(CheckAliasIsAt(session, version.name, kLiveAlias, version.expected_live));
    if (top.number > 0) {
      ASSIGN_OR_RETURN(const int64_t now, queries::FingerprintOf(session, version.name, version.parent));
      if (now != parent_fingerprint) top = {};
    }
    ASSIGN_OR_RETURN(const uint32_t number, AllocateVersionNumber(session, version.name));
    RETURN_IF_ERROR(session.Do("INSERT INTO scorenet_versions VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)",
                               {version.name, number, version.format, sql::Blob{version.request_id},
                                version.held_back, sql::Blob{version.info}, info_checksum,
                                static_cast<int64_t>(version.model.size()), model_checksum}));
    RETURN_IF_ERROR(WriteLayers(session, version.name, number, version.parent, top, version.model));
    if (version.held_back.empty()) RETURN_IF_ERROR(PointAlias(session, version.name, kLiveAlias, number));
    return Committed{number, true, queries::Fingerprint(info_checksum, model_checksum)};
  });
}

absl::StatusOr<Store::Move> Store::SetAlias(const ModelRef& target, std::string_view alias,
                                            std::optional<uint32_t> expected) {
  return database_.Change([&](sql::Session& session) -> absl::StatusOr<Move> {
    ASSIGN_OR_RETURN(const uint32_t to, queries::Resolve(session, target));
    if (expected) RETURN_IF_ERROR(CheckAliasIsAt(session, target.name, alias, *expected));
    ASSIGN_OR_RETURN(const uint32_t from, queries::AliasTarget(session, target.name, alias));
    ASSIGN_OR_RETURN(const size_t aliases,
                     session.Number("SELECT count(*) FROM scorenet_aliases WHERE name = $1", {target.name}));
    if (from == 0 && aliases >= limits::kAliases)
      return Exhausted("a model has at most {} aliases; remove some", limits::kAliases);
    RETURN_IF_ERROR(PointAlias(session, target.name, alias, to));
    return Move{from, to};
  });
}

absl::Status Store::DeleteAlias(std::string_view name, std::string_view alias) {
  return database_.Change([&](sql::Session& session) {
    RETURN_IF_ERROR(queries::Resolve(session, {name, 0, alias}).status());
    RETURN_IF_ERROR(Touch(session, name));
    return session.Do("DELETE FROM scorenet_aliases WHERE name = $1 AND alias = $2", {name, alias});
  });
}

absl::Status Store::DeleteVersion(std::string_view name, uint32_t version) {
  return Delete([&](sql::Session& session) {
    RETURN_IF_ERROR(queries::Resolve(session, {name, version}).status());
    ASSIGN_OR_RETURN(
        const sql::Result aliases,
        session.Run("SELECT alias FROM scorenet_aliases WHERE name = $1 AND version = $2", {name, version}));
    if (aliases.empty()) return DeleteVersions(session, name, version, version);
    return Error(absl::StatusCode::kFailedPrecondition,
                 "the alias {} points to {}@{}; move it first, or delete the whole model",
                 Quoted(aliases[0][0].bytes), name, version);
  });
}

absl::Status Store::DeleteModel(std::string_view name) {
  return Delete([&](sql::Session& session) {
    RETURN_IF_ERROR(queries::CheckModel(session, name));
    return DeleteVersions(session, name, 1, UINT32_MAX);
  });
}

absl::StatusOr<std::vector<uint32_t>> Store::Prune(std::string_view name, uint32_t keep) {
  std::vector<uint32_t> deleted;
  RETURN_IF_ERROR(Delete([&](sql::Session& session) {
    RETURN_IF_ERROR(queries::CheckModel(session, name));
    ASSIGN_OR_RETURN(
        const sql::Result rows,
        session.Run("SELECT version, (SELECT count(*) FROM scorenet_aliases a WHERE a.name = v.name AND "
                    "a.version = v.version) FROM scorenet_versions v WHERE name = $1 ORDER BY version",
                    {name}));
    for (size_t i = 0; i + keep < rows.size(); ++i) {
      if (rows[i][1].number > 0) continue;
      deleted.push_back(rows[i][0].number);
      RETURN_IF_ERROR(DeleteVersions(session, name, deleted.back(), deleted.back()));
    }
    return absl::OkStatus();
  }));
  return deleted;
}

absl::Status Store::Delete(const std::function<absl::Status(sql::Session&)>& change) {
  const auto hold_spare_space = [this](bool holds) {
    return database_.Read([holds](sql::Session& session) {
      session.HoldSpareSpace(holds);
      if (!holds) session.Checkpoint();
      return absl::OkStatus();
    });
  };
  RETURN_IF_ERROR(hold_spare_space(false));
  absl::Status status = database_.Change(change);
  // The versions are gone either way. Blobs that stay are deleted along with the next version.
  if (status.ok()) DeleteUnusedBlobs(database_).IgnoreError();
  hold_spare_space(true).IgnoreError();
  return status;
}

}  // namespace scorenet
