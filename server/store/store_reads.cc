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
  ASSIGN_OR_RETURN(sql::Result rows,
                   session.Run("SELECT version, info, info_checksum, held_back FROM scorenet_versions "
                               "WHERE name = $1 AND version <= $2 ORDER BY version DESC LIMIT $3",
                               {name, highest, limit}));
  ASSIGN_OR_RETURN(const Aliases aliases, AliasesOf(session, name));
  std::vector<StoredVersion> versions;
  for (auto& row : rows) {
    StoredVersion& version = versions.emplace_back(
        StoredVersion{.version = static_cast<uint32_t>(row[0].number), .held_back = row[3].bytes});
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

absl::StatusOr<int64_t> Store::Revision() {
  return database_.Read(
      [](sql::Session& session) { return session.Number("SELECT revision FROM scorenet_state"); });
}

absl::StatusOr<std::map<std::string, Aliases>> Store::AliasesChangedAfter(int64_t revision) {
  ASSIGN_OR_RETURN(const sql::Result rows, database_.Read([revision](sql::Session& session) {
    return session.Run(
        "SELECT name, alias, version FROM scorenet_names LEFT JOIN scorenet_aliases USING "
        "(name) WHERE revision > $1",
        {revision});
  }));
  std::map<std::string, Aliases> all;
  for (const auto& row : rows) {
    Aliases& aliases = all[row[0].bytes];
    if (row[2].number != 0) aliases[row[1].bytes] = row[2].number;
  }
  return all;
}

absl::StatusOr<uint32_t> Store::FindRequest(std::string_view name, std::string_view request_id) {
  return database_.Read(
      [&](sql::Session& session) { return queries::VersionOfRequest(session, name, request_id); });
}

absl::Status Store::Check(const ModelRef& ref) {
  return database_.Read([&](sql::Session& session) { return queries::Resolve(session, ref).status(); });
}

absl::StatusOr<StoredVersion> Store::Describe(const ModelRef& ref) {
  return database_.Read([&](sql::Session& session) -> absl::StatusOr<StoredVersion> {
    ASSIGN_OR_RETURN(const uint32_t version, queries::Resolve(session, ref));
    ASSIGN_OR_RETURN(std::vector<StoredVersion> found, ReadVersions(session, ref.name, version, 1));
    if (found.empty() || found[0].version != version) return DeletedMeanwhile(ref.name, version);
    return std::move(found[0]);
  });
}

absl::StatusOr<std::string> Store::ReadModel(std::string_view name, uint32_t version) {
  std::string model;
  RETURN_IF_ERROR(database_.Read([&](sql::Session& session) {
    ASSIGN_OR_RETURN(const sql::Result head, session.Run("SELECT model_size, model_checksum FROM "
                                                         "scorenet_versions WHERE name = $1 AND version = $2",
                                                         {name, version}));
    if (head.empty()) return DeletedMeanwhile(name, version);
    const size_t size = std::min<size_t>(head[0][0].number, limits::kModelBytes);
    model.reserve(size);
    while (model.size() < size) {
      ASSIGN_OR_RETURN(
          const sql::Result chunk,
          session.Run("SELECT bytes FROM scorenet_chunks WHERE name = $1 AND version = $2 AND start = $3",
                      {name, version, static_cast<int64_t>(model.size())}));
      if (chunk.empty() || chunk[0][0].bytes.empty()) break;
      model += chunk[0][0].bytes;
      Yield();
    }
    if (queries::Checksum(model) == head[0][1].number) return absl::OkStatus();
    RETURN_IF_ERROR(queries::Resolve(session, {name, version}).status());
    return Damaged(name, version, "it does not match its checksum");
  }));
  return model;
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
