// Store's writes to versions and aliases.

#include <fmt/ranges.h>

#include "server/base/background.h"
#include "server/base/limits.h"
#include "server/store/queries.h"
#include "server/store/store.h"

namespace scorenet {
namespace {

using queries::CheckAliasIsAt;
using queries::Touch;

// A new live version ends the split, as the challenger was checked against the old one. Returns the end of
// the sentence "made it ...", for the history.
absl::StatusOr<std::string> MoveAlias(sql::Session& session, std::string_view name, std::string_view alias,
                                      uint32_t from, uint32_t to) {
  RETURN_IF_ERROR(queries::PointAlias(session, name, alias, to));
  std::string words(alias);
  if (from == 0 || from == to) return words;
  words += fmt::format(", in place of {}", from);
  ASSIGN_OR_RETURN(const uint32_t challenger, alias == kLiveAlias ? queries::EndSplit(session, name) : 0);
  return challenger == 0 ? words : words + fmt::format(", which ended the split with {}", challenger);
}

// Of one version or, with 0, of any.
absl::StatusOr<bool> HasDecisions(sql::Session& session, std::string_view name, uint32_t version) {
  ASSIGN_OR_RETURN(
      const int64_t any,
      version == 0
          ? session.Number("SELECT max(time) FROM scorenet_decisions WHERE name = $1", {name})
          : session.Number("SELECT version FROM scorenet_decisions WHERE name = $1 AND version = $2 LIMIT 1",
                           {name, version}));
  return any != 0;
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
absl::Status DeleteVersions(sql::Session& session, std::string_view name, uint32_t low, uint32_t high,
                            bool force) {
  for (const char* table : {"scorenet_aliases", "scorenet_pieces", "scorenet_traffic", "scorenet_versions"}) {
    RETURN_IF_ERROR(
        session.Do(fmt::format("DELETE FROM {} WHERE name = $1 AND version BETWEEN $2 AND $3", table).c_str(),
                   {name, low, high}));
  }
  // Asked last, as the delete has waited for any decisions that were being stored.
  ASSIGN_OR_RETURN(const bool has_decisions,
                   force ? false : HasDecisions(session, name, low == high ? low : 0));
  if (!has_decisions) return Touch(session, name);
  return absl::FailedPreconditionError(
      low == high ? fmt::format("{}@{} has recorded decisions, which could no longer be replayed. To delete "
                                "it anyway, use `force`",
                                name, low)
                  : fmt::format("{} has recorded decisions. To delete them with it, use `force`", name));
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
    std::string fate = fmt::format("held it back, as {}", version.held_back);
    if (version.held_back.empty()) {
      ASSIGN_OR_RETURN(const std::string moved,
                       MoveAlias(session, version.name, kLiveAlias, version.expected_live, number));
      fate = "made it " + moved;
    }
    RETURN_IF_ERROR(AddToHistory(session, version.name,
                                 {std::string(version.action), number,
                                  fmt::format("stored version {}, and {}", number, fate), version.author}));
    return Committed{number, true, queries::Fingerprint(info_checksum, model_checksum)};
  });
}

absl::StatusOr<Store::Move> Store::SetAlias(const ModelRef& target, std::string_view alias,
                                            std::optional<uint32_t> expected, const Author& author) {
  return database_.Change([&](sql::Session& session) -> absl::StatusOr<Move> {
    ASSIGN_OR_RETURN(const uint32_t to, queries::Resolve(session, target));
    if (expected) RETURN_IF_ERROR(CheckAliasIsAt(session, target.name, alias, *expected));
    ASSIGN_OR_RETURN(const uint32_t from, queries::AliasTarget(session, target.name, alias));
    ASSIGN_OR_RETURN(const size_t aliases,
                     session.Number("SELECT count(*) FROM scorenet_aliases WHERE name = $1", {target.name}));
    if (from == 0 && aliases >= limits::kAliases)
      return Exhausted("a model has at most {} aliases; remove some", limits::kAliases);
    ASSIGN_OR_RETURN(const std::string moved, MoveAlias(session, target.name, alias, from, to));
    RETURN_IF_ERROR(AddToHistory(session, target.name,
                                 {"promote", to, fmt::format("made version {} {}", to, moved), author}));
    return Move{from, to};
  });
}

absl::Status Store::DeleteAlias(std::string_view name, std::string_view alias, const Author& author) {
  return database_.Change([&](sql::Session& session) {
    ASSIGN_OR_RETURN(const uint32_t version, queries::Resolve(session, {name, 0, alias}));
    RETURN_IF_ERROR(AddToHistory(
        session, name,
        {"unalias", version, fmt::format("removed the alias {} from version {}", alias, version), author}));
    RETURN_IF_ERROR(Touch(session, name));
    return session.Do("DELETE FROM scorenet_aliases WHERE name = $1 AND alias = $2", {name, alias});
  });
}

absl::Status Store::DeleteVersion(std::string_view name, uint32_t version, bool force, const Author& author) {
  return Delete([&](sql::Session& session) {
    RETURN_IF_ERROR(queries::Resolve(session, {name, version}).status());
    ASSIGN_OR_RETURN(
        const sql::Result aliases,
        session.Run("SELECT alias FROM scorenet_aliases WHERE name = $1 AND version = $2", {name, version}));
    RETURN_IF_ERROR(
        AddToHistory(session, name,
                     {"delete", version,
                      fmt::format("deleted version {}{}", version, force ? ", by force" : ""), author}));
    if (aliases.empty()) return DeleteVersions(session, name, version, version, force);
    if (aliases[0][0].bytes == kChallengerAlias)
      return Error(absl::StatusCode::kFailedPrecondition, "{}@{} is the challenger; end the split first",
                   name, version);
    return Error(absl::StatusCode::kFailedPrecondition,
                 "the alias {} points to {}@{}; move it first, or delete the whole model",
                 Quoted(aliases[0][0].bytes), name, version);
  });
}

absl::Status Store::DeleteModel(std::string_view name, bool force, const Author& author) {
  ASSIGN_OR_RETURN(
      const bool has_decisions,
      force ? database_.Read([&](sql::Session& session) { return HasDecisions(session, name, 0); }) : false);
  if (has_decisions) {
    // They go a little at a time, so the history must tell of it first, in case that is cut short.
    RETURN_IF_ERROR(Delete([&](sql::Session& session) {
      return AddToHistory(session, name,
                          {"delete", 0, "began to delete the model, with its decisions", author});
    }));
    RETURN_IF_ERROR(decisions_.DeleteBefore(name, MicrosecondsNow()));
  }
  return Delete([&](sql::Session& session) {
    RETURN_IF_ERROR(queries::CheckModel(session, name));
    RETURN_IF_ERROR(DeleteVersions(session, name, 1, UINT32_MAX, force));
    RETURN_IF_ERROR(session.Do("DELETE FROM scorenet_decisions WHERE name = $1", {name}));
    RETURN_IF_ERROR(session.Do("DELETE FROM scorenet_policies WHERE name = $1", {name}));
    return AddToHistory(session, name, {"delete", 0, "deleted the model", author});
  });
}

absl::StatusOr<std::vector<uint32_t>> Store::Prune(std::string_view name, uint32_t keep,
                                                   const Author& author) {
  std::vector<uint32_t> deleted;
  RETURN_IF_ERROR(Delete([&](sql::Session& session) {
    RETURN_IF_ERROR(queries::CheckModel(session, name));
    ASSIGN_OR_RETURN(
        const sql::Result rows,
        session.Run("SELECT version, (SELECT count(*) FROM scorenet_aliases a WHERE a.name = v.name AND "
                    "a.version = v.version) FROM scorenet_versions v WHERE name = $1 ORDER BY version",
                    {name}));
    for (size_t i = 0; i + keep < rows.size(); ++i) {
      ASSIGN_OR_RETURN(const bool has_decisions, HasDecisions(session, name, rows[i][0].number));
      if (rows[i][1].number > 0 || has_decisions) continue;
      deleted.push_back(rows[i][0].number);
      RETURN_IF_ERROR(DeleteVersions(session, name, deleted.back(), deleted.back(), /*force=*/false));
    }
    if (deleted.empty()) return absl::OkStatus();
    return AddToHistory(session, name,
                        {"prune", 0, fmt::format("deleted versions {}", fmt::join(deleted, ", ")), author});
  }));
  return deleted;
}

absl::Status Store::Delete(const std::function<absl::Status(sql::Session&)>& change) {
  const auto hold_spare_space = [this](bool holds) {
    return database_.Read([holds](sql::Session& session) {
      session.HoldSpareSpace(holds);
      if (!holds) session.Checkpoint().IgnoreError();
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
