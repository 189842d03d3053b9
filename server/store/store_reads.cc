// Store's reads of versions and aliases.

#include "server/base/background.h"
#include "server/base/limits.h"
#include "server/store/queries.h"
#include "server/store/store.h"

namespace scorenet {
namespace {

absl::StatusOr<Aliases> AliasesOf(sql::Session& session, std::string_view name) {
  ASSIGN_OR_RETURN(const sql::Result rows,
                   session.Run("SELECT alias, version FROM scorenet_aliases WHERE name = $1", {name}));
  Aliases aliases;
  for (const auto& row : rows) aliases[row[0].bytes] = row[1].number;
  return aliases;
}

// From `highest` down.
absl::StatusOr<std::vector<StoredVersion>> ReadVersions(sql::Session& session, std::string_view name,
                                                        uint32_t highest, uint32_t limit) {
  ASSIGN_OR_RETURN(
      sql::Result rows,
      session.Run(
          "SELECT version, info, info_checksum, held_back, model_checksum, model_size FROM scorenet_versions "
          "WHERE name = $1 AND version <= $2 ORDER BY version DESC LIMIT $3",
          {name, highest, limit}));
  ASSIGN_OR_RETURN(const Aliases aliases, AliasesOf(session, name));
  std::vector<StoredVersion> versions;
  for (auto& row : rows) {
    StoredVersion& version =
        versions.emplace_back(StoredVersion{.version = static_cast<uint32_t>(row[0].number),
                                            .held_back = row[3].bytes,
                                            .fingerprint = queries::Fingerprint(row[2].number, row[4].number),
                                            .model_bytes = static_cast<size_t>(row[5].number)});
    if (queries::Checksum(row[1].bytes) == row[2].number) {
      version.info = std::move(row[1].bytes);
    } else {
      version.info = Damaged(name, version.version, "its record does not match its checksum");
    }
    for (const auto& [alias, target] : aliases) {
      if (target == version.version) version.aliases.push_back(alias);
    }
  }
  return versions;
}

absl::Status DeletedMeanwhile(std::string_view name, uint32_t version) {
  return Error(absl::StatusCode::kNotFound, "model {} has no version {}", Quoted(name), version);
}

}  // namespace

absl::Status Damaged(std::string_view name, uint32_t version, std::string_view problem) {
  return Error(absl::StatusCode::kDataLoss, "{}@{} is damaged: {}", name, version, problem);
}

absl::StatusOr<Store::Position> Store::PositionSince(const Position& known) {
  ASSIGN_OR_RETURN(const sql::Result rows, database_.Read([&](sql::Session& session) {
    return session.Run(
        "SELECT s.revision, (SELECT token FROM scorenet_changes WHERE revision = s.revision), (SELECT token "
        "FROM scorenet_changes WHERE revision = $1) FROM scorenet_state s",
        {known.revision});
  }));
  if (rows.empty()) return absl::DataLossError("the database has lost its state");
  const int64_t revision = rows[0][0].number;
  // A revision from before the tokens has none, and nor has one whose token has been overwritten.
  const bool is_descendant = known.token != 0 ? rows[0][2].number == known.token
                                              : revision == known.revision && rows[0][1].number == 0;
  return Position{revision, rows[0][1].number, is_descendant};
}

absl::StatusOr<std::map<std::string, Store::AliasedVersions>> Store::AliasesChangedAfter(int64_t revision) {
  ASSIGN_OR_RETURN(const sql::Result rows, database_.Read([revision](sql::Session& session) {
    return session.Run(
        "SELECT n.name, a.alias, v.version, v.info_checksum, v.model_checksum, p.records, p.id_field, "
        "p.keep_days, p.share FROM scorenet_names n LEFT JOIN scorenet_policies p ON p.name = n.name LEFT "
        "JOIN scorenet_aliases a ON a.name = n.name LEFT JOIN scorenet_versions v ON v.name = a.name AND "
        "v.version = a.version WHERE n.revision > $1",
        {revision});
  }));
  std::map<std::string, AliasedVersions> all;
  for (const auto& row : rows) {
    AliasedVersions& model = all[row[0].bytes];
    if (model.aliases.empty()) model.policy = PolicyIn(std::span(row).subspan(5));
    if (row[2].number == 0) continue;
    if (row[1].bytes == kLiveAlias) model.policy.live = row[2].number;
    if (row[1].bytes == kChallengerAlias) model.policy.challenger = row[2].number;
    model.aliases[row[1].bytes] = row[2].number;
    model.fingerprints[row[2].number] = queries::Fingerprint(row[3].number, row[4].number);
  }
  return all;
}

absl::StatusOr<uint32_t> Store::FindRequest(std::string_view name, std::string_view request_id) {
  return database_.Read(
      [&](sql::Session& session) { return queries::VersionOfRequest(session, name, request_id); });
}

absl::StatusOr<int64_t> Store::Fingerprint(std::string_view name, uint32_t version) {
  return database_.Read(
      [&](sql::Session& session) { return queries::FingerprintOf(session, name, version); });
}

absl::StatusOr<StoredVersion> Store::Describe(const ModelRef& ref) {
  return database_.Read([&](sql::Session& session) -> absl::StatusOr<StoredVersion> {
    ASSIGN_OR_RETURN(const uint32_t version, queries::Resolve(session, ref));
    ASSIGN_OR_RETURN(std::vector<StoredVersion> found, ReadVersions(session, ref.name, version, 1));
    if (found.empty() || found[0].version != version) return DeletedMeanwhile(ref.name, version);
    return std::move(found[0]);
  });
}

absl::StatusOr<LayeredBytes> Store::ReadChecked(std::string_view name, uint32_t version) {
  const auto read_head = [&](sql::Session& session) {
    return session.Run(
        "SELECT model_size, model_checksum FROM scorenet_versions WHERE name = $1 AND version = $2",
        {name, version});
  };
  ASSIGN_OR_RETURN(const sql::Result head, database_.Read(read_head));
  if (head.empty()) return DeletedMeanwhile(name, version);
  ASSIGN_OR_RETURN(LayeredBytes model, ReadLayers(database_, name, version,
                                                  std::min<size_t>(head[0][0].number, limits::kModelBytes)));
  if (queries::Checksum(model.bytes) == head[0][1].number) return model;
  ASSIGN_OR_RETURN(const sql::Result now, database_.Read(read_head));
  if (now.empty() || now[0][1].number != head[0][1].number) return DeletedMeanwhile(name, version);
  return Damaged(name, version, "it does not match its checksum");
}

absl::StatusOr<std::string> Store::ReadModel(std::string_view name, uint32_t version) {
  ASSIGN_OR_RETURN(LayeredBytes model, ReadChecked(name, version));
  return std::move(model.bytes);
}

absl::StatusOr<std::vector<StoredModel>> Store::ListModels(std::string_view after, uint32_t limit) {
  return database_.Read([&](sql::Session& session) -> absl::StatusOr<std::vector<StoredModel>> {
    ASSIGN_OR_RETURN(const sql::Result rows,
                     session.Run("SELECT name, count(*) FROM scorenet_versions WHERE name > $1 GROUP BY "
                                 "name ORDER BY name LIMIT $2",
                                 {after, limit}));
    std::vector<StoredModel> models;
    for (const auto& row : rows) {
      ASSIGN_OR_RETURN(Aliases aliases, AliasesOf(session, row[0].bytes));
      models.push_back({row[0].bytes, static_cast<uint32_t>(row[1].number), std::move(aliases)});
    }
    return models;
  });
}

absl::StatusOr<std::vector<StoredVersion>> Store::ListVersions(std::string_view name, uint32_t below,
                                                               uint32_t limit) {
  return database_.Read([&](sql::Session& session) -> absl::StatusOr<std::vector<StoredVersion>> {
    RETURN_IF_ERROR(queries::CheckModel(session, name));
    return ReadVersions(session, name, below - 1, limit);
  });
}

}  // namespace scorenet
