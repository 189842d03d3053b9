#include "server/store/database.h"

namespace scorenet {
namespace {

constexpr size_t kIdleSessions = 4;

}  // namespace

absl::Status Database::Prepare() {
  ASSIGN_OR_RETURN(const bool is_current, Read([](sql::Session& session) {
                     return absl::StatusOr<bool>(IsSchemaCurrent(session));
                   }));
  if (is_current) return absl::OkStatus();
  // Of replicas that create a table at the same moment, PostgreSQL fails all but one.
  const absl::Status status = InTransaction(MigrateSchema);
  return absl::IsUnavailable(status) ? InTransaction(MigrateSchema) : status;
}

absl::Status Database::InSession(const Work& work) {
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
  // If one connection is lost, the idle ones probably are too.
  if (absl::IsUnavailable(status)) {
    idle_.clear();
  } else if (idle_.size() < kIdleSessions) {
    idle_.push_back(std::move(session));
  }
  return status;
}

absl::Status Database::InTransaction(const Work& work) {
  return InSession([&](sql::Session& session) {
    absl::Status status = session.Do("BEGIN");
    if (status.ok()) status = work(session);
    if (status.ok()) status = session.Do("COMMIT");
    // This fails only where the database has rolled back already, or the session is lost.
    if (!status.ok()) session.Do("ROLLBACK").IgnoreError();
    return status;
  });
}

absl::Status Database::InChange(const Work& work) {
  return InTransaction([&](sql::Session& session) {
    RETURN_IF_ERROR(session.Do("UPDATE scorenet_state SET revision = revision + 1"));
    return work(session);
  });
}

}  // namespace scorenet
