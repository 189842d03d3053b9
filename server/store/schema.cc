#include <vector>

#include "server/store/database.h"

namespace scorenet {
namespace {

constexpr const char* kReadSchema = "SELECT format FROM scorenet_state";

// Element i takes the tables from schema i to schema i + 1, where 0 is an empty database. Both databases take
// the statements as they are. Never change a released one. docs/format.md describes the result.
const std::vector<std::vector<const char*>>& Migrations() {
  static const std::vector<std::vector<const char*>> migrations = {
      {"CREATE TABLE scorenet_names (name TEXT PRIMARY KEY, last_version BIGINT NOT NULL, "
       "revision BIGINT NOT NULL)",
       "CREATE INDEX scorenet_names_by_revision ON scorenet_names (revision)",
       "CREATE TABLE scorenet_versions (name TEXT NOT NULL, version BIGINT NOT NULL, "
       "format BIGINT NOT NULL, request_id BYTEA NOT NULL, held_back TEXT NOT NULL, info BYTEA NOT NULL, "
       "info_checksum BIGINT NOT NULL, model_size BIGINT NOT NULL, model_checksum BIGINT NOT NULL, "
       "PRIMARY KEY (name, version))",
       "CREATE TABLE scorenet_chunks (name TEXT NOT NULL, version BIGINT NOT NULL, "
       "start BIGINT NOT NULL, bytes BYTEA NOT NULL, PRIMARY KEY (name, version, start))",
       "CREATE TABLE scorenet_aliases (name TEXT NOT NULL, alias TEXT NOT NULL, "
       "version BIGINT NOT NULL, PRIMARY KEY (name, alias))",
       "CREATE TABLE scorenet_traffic (name TEXT NOT NULL, version BIGINT NOT NULL, hour BIGINT NOT NULL, "
       "replica BIGINT NOT NULL, counts BYTEA NOT NULL, PRIMARY KEY (name, version, hour, replica))"},
      {"CREATE INDEX scorenet_versions_by_request ON scorenet_versions (name, request_id)",
       "CREATE TABLE scorenet_changes (slot BIGINT PRIMARY KEY, revision BIGINT NOT NULL, token BIGINT NOT "
       "NULL)",
       "CREATE TABLE scorenet_blobs (id TEXT PRIMARY KEY, bytes BYTEA NOT NULL)",
       "CREATE TABLE scorenet_pieces (name TEXT NOT NULL, version BIGINT NOT NULL, layer BIGINT NOT NULL, "
       "start BIGINT NOT NULL, blob TEXT NOT NULL, PRIMARY KEY (name, version, layer, start))",
       "CREATE INDEX scorenet_pieces_by_blob ON scorenet_pieces (blob)",
       "INSERT INTO scorenet_blobs SELECT name || '@' || version || '+' || start, bytes FROM scorenet_chunks",
       "INSERT INTO scorenet_pieces SELECT name, version, 0, start, name || '@' || version || '+' || start "
       "FROM scorenet_chunks",
       "DROP TABLE scorenet_chunks"},
      {"CREATE TABLE scorenet_history (name TEXT NOT NULL, number BIGINT NOT NULL, time BIGINT NOT NULL, who "
       "BYTEA NOT NULL, "
       "action TEXT NOT NULL, version BIGINT NOT NULL, what BYTEA NOT NULL, note BYTEA NOT NULL, PRIMARY KEY "
       "(name, number))",
       "CREATE TABLE scorenet_policies (name TEXT PRIMARY KEY, records BIGINT NOT NULL, id_field BYTEA NOT "
       "NULL, "
       "keep_days BIGINT NOT NULL, share BIGINT NOT NULL)",
       "CREATE TABLE scorenet_decisions (name TEXT NOT NULL, time BIGINT NOT NULL, serial BIGINT NOT NULL, "
       "id BYTEA NOT NULL, "
       "version BIGINT NOT NULL, outcome BYTEA NOT NULL, shadow BYTEA NOT NULL, verdict BYTEA NOT NULL, "
       "detail BYTEA NOT NULL, "
       "PRIMARY KEY (name, time, serial))",
       // With the name first, PostgreSQL would take these two for a new model's scans, until it had
       // statistics.
       "CREATE INDEX scorenet_decisions_by_id ON scorenet_decisions (id, name, time, serial)",
       "CREATE INDEX scorenet_decisions_by_version ON scorenet_decisions (version, name)"},
  };
  return migrations;
}

}  // namespace

bool IsSchemaCurrent(sql::Session& session) {
  return static_cast<size_t>(session.Number(kReadSchema).value_or(0)) == Migrations().size();
}

absl::Status MigrateSchema(sql::Session& session) {
  // The last statement takes the row's lock, so replicas that start together migrate one after the other.
  for (const char* statement :
       {"CREATE TABLE IF NOT EXISTS scorenet_state (id BIGINT PRIMARY KEY, format BIGINT NOT NULL, "
        "revision BIGINT NOT NULL)",
        "INSERT INTO scorenet_state VALUES (1, 0, 0) ON CONFLICT DO NOTHING",
        "UPDATE scorenet_state SET format = format"}) {
    RETURN_IF_ERROR(session.Do(statement));
  }
  ASSIGN_OR_RETURN(size_t schema, session.Number(kReadSchema));
  if (schema > Migrations().size()) {
    return Error(absl::StatusCode::kFailedPrecondition,
                 "the database has format {}, and this release reads up to {}; run a later release", schema,
                 Migrations().size());
  }
  for (; schema < Migrations().size(); ++schema) {
    for (const char* statement : Migrations()[schema]) RETURN_IF_ERROR(session.Do(statement));
  }
  return session.Do("UPDATE scorenet_state SET format = $1", {static_cast<int64_t>(schema)});
}

}  // namespace scorenet
