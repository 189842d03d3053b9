#include "server/store/queries.h"

#include "server/base/hash.h"

namespace scorenet::queries {

int64_t Checksum(std::string_view bytes) { return static_cast<int64_t>(Hash(bytes)); }

absl::StatusOr<int64_t> FingerprintOf(sql::Session& session, std::string_view name, uint32_t version) {
  ASSIGN_OR_RETURN(
      const sql::Result rows,
      session.Run(
          "SELECT info_checksum, model_checksum FROM scorenet_versions WHERE name = $1 AND version = $2",
          {name, version}));
  return rows.empty() ? 0 : Fingerprint(rows[0][0].number, rows[0][1].number);
}

absl::StatusOr<uint32_t> AliasTarget(sql::Session& session, std::string_view name, std::string_view alias) {
  return session.Number("SELECT version FROM scorenet_aliases WHERE name = $1 AND alias = $2", {name, alias});
}

absl::StatusOr<uint32_t> VersionOfRequest(sql::Session& session, std::string_view name,
                                          std::string_view request_id) {
  if (request_id.empty()) return 0;
  return session.Number("SELECT version FROM scorenet_versions WHERE name = $1 AND request_id = $2",
                        {name, sql::Blob{request_id}});
}

absl::Status LockRevisionRow(sql::Session& session) {
  return session.Do("UPDATE scorenet_state SET revision = revision");
}

absl::Status CheckAliasIsAt(sql::Session& session, std::string_view name, std::string_view alias,
                            uint32_t expected) {
  ASSIGN_OR_RETURN(const uint32_t actual, AliasTarget(session, name, alias));
  if (actual == expected) return absl::OkStatus();
  return Error(absl::StatusCode::kAborted, "{}@{} is version {}, and not {} as expected", name, alias, actual,
               expected);
}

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

absl::StatusOr<uint32_t> EndSplit(sql::Session& session, std::string_view name) {
  RETURN_IF_ERROR(Touch(session, name));
  RETURN_IF_ERROR(session.Do("UPDATE scorenet_policies SET share = 0 WHERE name = $1", {name}));
  return session.Number("DELETE FROM scorenet_aliases WHERE name = $1 AND alias = $2 RETURNING version",
                        {name, kChallengerAlias});
}

absl::Status CheckModel(sql::Session& session, std::string_view name) {
  ASSIGN_OR_RETURN(const int64_t any,
                   session.Number("SELECT version FROM scorenet_versions WHERE name = $1 LIMIT 1", {name}));
  return any != 0 ? absl::OkStatus()
                  : Error(absl::StatusCode::kNotFound, "there is no model {}", Quoted(name));
}

absl::StatusOr<uint32_t> Resolve(sql::Session& session, const ModelRef& ref) {
  ASSIGN_OR_RETURN(const uint32_t version,
                   ref.version == 0
                       ? AliasTarget(session, ref.name, ref.alias)
                       : absl::StatusOr<uint32_t>(session.Number(
                             "SELECT version FROM scorenet_versions WHERE name = $1 AND version = $2",
                             {ref.name, ref.version})));
  if (version != 0) return version;
  RETURN_IF_ERROR(CheckModel(session, ref.name));
  if (ref.version != 0)
    return Error(absl::StatusCode::kNotFound, "model {} has no version {}", Quoted(ref.name), ref.version);
  return Error(absl::StatusCode::kNotFound, "model {} has no version with the alias {}; promote one",
               Quoted(ref.name), Quoted(ref.alias));
}

}  // namespace scorenet::queries
