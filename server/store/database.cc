#include "server/store/database.h"

#include <array>

namespace scorenet {
namespace {

constexpr size_t kIdleSessions = 4;

// docs/format.md describes these. Both databases take them as they are.
constexpr std::array kTables = {
    "CREATE TABLE IF NOT EXISTS scorenet_state (id BIGINT PRIMARY KEY, format BIGINT NOT NULL, revision "
    "BIGINT NOT NULL)",
    "CREATE TABLE IF NOT EXISTS scorenet_names (name TEXT PRIMARY KEY, last_version BIGINT NOT NULL, "
    "revision BIGINT NOT NULL)",
    "CREATE INDEX IF NOT EXISTS scorenet_names_by_revision ON scorenet_names (revision)",
    "CREATE TABLE IF NOT EXISTS scorenet_versions (name TEXT NOT NULL, version BIGINT NOT NULL, "
    "format BIGINT NOT NULL, request_id BYTEA NOT NULL, held_back TEXT NOT NULL, info BYTEA NOT NULL, "
    "info_checksum BIGINT NOT NULL, model_size BIGINT NOT NULL, model_checksum BIGINT NOT NULL, "
    "PRIMARY KEY (name, version))",
    "CREATE TABLE IF NOT EXISTS scorenet_chunks (name TEXT NOT NULL, version BIGINT NOT NULL, "
    "start BIGINT NOT NULL, bytes BYTEA NOT NULL, PRIMARY KEY (name, version, start))",
    "CREATE TABLE IF NOT EXISTS scorenet_aliases (name TEXT NOT NULL, alias TEXT NOT NULL, "
    "version BIGINT NOT NULL, PRIMARY KEY (name, alias))",
    "CREATE TABLE IF NOT EXISTS scorenet_traffic (name TEXT NOT NULL, version BIGINT NOT NULL, "
    "hour BIGINT NOT NULL, replica BIGINT NOT NULL, counts BYTEA NOT NULL, PRIMARY KEY (name, version, hour, "
    "replica))",
};

absl::Status CreateTables(sql::Session& session) {
  RETURN_IF_ERROR(session.Do(kTables[0]));
  RETURN_IF_ERROR(
      session.Do("INSERT INTO scorenet_state VALUES (1, $1, 0) ON CONFLICT DO NOTHING", {Database::kFormat}));
  ASSIGN_OR_RETURN(const int64_t format, session.Number("SELECT format FROM scorenet_state"));
  if (format != Database::kFormat) {
    return Error(absl::StatusCode::kFailedPrecondition,
                 "the database has format {}, and this release reads only {}; run a later release", format,
                 Database::kFormat);
  }
  for (const char* table : kTables) RETURN_IF_ERROR(session.Do(table));
  return absl::OkStatus();
}

}  // namespace

absl::Status Database::Prepare() {
  // Of replicas that create a table at the same moment, PostgreSQL fails all but one.
  const absl::Status status = Transact(CreateTables);
  return absl::IsUnavailable(status) ? Transact(CreateTables) : status;
}

absl::Status Database::Read(const Work& work) {
  std::unique_ptr<sql::Session> session;
  if (const std::lock_guard lock(mutex_); !idle_.empty()) {
    session = std::move(idle_.back());
    idle_.pop_back();
  }
  if (session == nullptr || !session->IsOpen()) {
    ASSIGN_OR_RETURN(session, connector_());
  }
  absl::Status status = work(*session);
  const std::lock_guard lock(mutex_);
  // When one session has lost the database, so have those that wait.
  if (absl::IsUnavailable(status)) {
    idle_.clear();
  } else if (idle_.size() < kIdleSessions) {
    idle_.push_back(std::move(session));
  }
  return status;
}

absl::Status Database::Transact(const Work& work) {
  return Read([&](sql::Session& session) {
    absl::Status status = session.Do("BEGIN");
    if (status.ok()) status = work(session);
    if (status.ok()) status = session.Do("COMMIT");
    // This fails only where the database has rolled back already, or the session is lost.
    if (!status.ok()) session.Do("ROLLBACK").IgnoreError();
    return status;
  });
}

absl::Status Database::Change(const Work& work) {
  return Transact([&](sql::Session& session) {
    RETURN_IF_ERROR(session.Do("UPDATE scorenet_state SET revision = revision + 1"));
    return work(session);
  });
}

}  // namespace scorenet
