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
