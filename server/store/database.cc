#include "server/store/database.h"

#include <absl/cleanup/cleanup.h>

#include <random>

#include "server/base/cancellation.h"

namespace scorenet {
namespace {

constexpr size_t kSessions = 6;

absl::Status RaiseRevision(sql::Session& session) {
  std::random_device random;
  ASSIGN_OR_RETURN(const int64_t revision,
                   session.Number("UPDATE scorenet_state SET revision = revision + 1 RETURNING revision"));
  return session.Do(
      "INSERT INTO scorenet_changes VALUES ($1, $2, $3) ON CONFLICT (slot) DO UPDATE SET revision = $2, "
      "token = $3",
      {revision % kKeptTokens, revision, std::uniform_int_distribution<int64_t>(1)(random)});
}

}  // namespace

absl::Status Database::Prepare() {
  ASSIGN_OR_RETURN(const bool is_current, Read([this](sql::Session& session) {
                     has_one_writer_ = session.has_one_writer();
                     return absl::StatusOr<bool>(IsSchemaCurrent(session));
                   }));
  if (is_current) return absl::OkStatus();
  // Of replicas that create a table at the same moment, PostgreSQL fails all but one.
  const absl::Status status = Transact(MigrateSchema);
  return absl::IsUnavailable(status) ? Transact(MigrateSchema) : status;
}

absl::StatusOr<bool> Database::Checkpoint() {
  return Run(Mode::kBetweenWrites, [](sql::Session& session) { return session.Checkpoint(); });
}

absl::Status Database::InSession(Mode mode, const Work& work) {
  const bool is_change = mode == Mode::kChange ||
                         (has_one_writer_ && (mode == Mode::kTransaction || mode == Mode::kBetweenWrites));
  std::unique_ptr<sql::Session> session;
  {
    std::unique_lock lock(mutex_);
    RETURN_IF_ERROR(AwaitUnlessCancelled(
        released_, lock, [&] { return in_use_ < kSessions && !(is_change && is_changing_); }));
    ++in_use_;
    is_changing_ = is_changing_ || is_change;
    if (!idle_.empty()) {
      session = std::move(idle_.back());
      idle_.pop_back();
    }
  }
  // It stays so if `work` throws, perhaps in the middle of a transaction.
  absl::Status status = absl::UnavailableError("");
  const absl::Cleanup release = [&] {
    const std::lock_guard lock(mutex_);
    // When one session has lost the database, so have the idle ones.
    if (absl::IsUnavailable(status)) {
      idle_.clear();
    } else if (status.ok() || session->IsOpen()) {
      // One that was abandoned in a statement is closed instead, as it may still hold the lock of changes.
      idle_.push_back(std::move(session));
    }
    --in_use_;
    is_changing_ = is_changing_ && !is_change;
    released_.notify_all();
  };
  if (session == nullptr || !session->IsOpen()) {
    ASSIGN_OR_RETURN(session, connector_());
  }
  status = mode == Mode::kPlain || mode == Mode::kBetweenWrites ? work(*session)
                                                                : InTransaction(mode, *session, work);
  return absl::Status(status);
}

absl::Status Database::InTransaction(Mode mode, sql::Session& session, const Work& work) {
  absl::Status status = session.Begin(mode == Mode::kSnapshot);
  if (status.ok() && mode == Mode::kChange) status = RaiseRevision(session);
  if (status.ok()) status = work(session);
  if (status.ok()) status = CancellationScope::Check();
  if (status.ok()) status = session.Do("COMMIT");
  // This fails only where the database has rolled back already, or the session is lost.
  if (!status.ok()) session.Do("ROLLBACK").IgnoreError();
  return status;
}

}  // namespace scorenet
