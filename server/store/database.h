#pragma once

#include <condition_variable>
#include <mutex>

#include "server/store/sql.h"

namespace scorenet {

// Each change raises the revision and draws a random token. This many of the latest tokens are kept, by which
// a replica can tell a database that has moved on from one that has gone back.
constexpr int64_t kKeptTokens = 64;

// A small pool of sessions, and transactions on them. Its waits end with the thread's CancellationScope.
// Thread-safe.
class Database {
 public:
  explicit Database(sql::Connector connector) : connector_(std::move(connector)) {}

  // Creates or migrates the tables if need be, and refuses those of a later release.
  absl::Status Prepare();

  // Each runs `work(session)`, and returns the Status or StatusOr that it does.
  auto Read(const auto& work) { return Run(Mode::kPlain, work); }
  // In a transaction that sees one moment's data.
  auto Snapshot(const auto& work) { return Run(Mode::kSnapshot, work); }
  // In a transaction that commits only if it succeeds, and has not been cancelled.
  auto Transact(const auto& work) { return Run(Mode::kTransaction, work); }
  // In such a transaction that first raises the revision. That row's lock makes changes take turns, on all
  // replicas.
  auto Change(const auto& work) { return Run(Mode::kChange, work); }

  // As Session::Checkpoint, between this process's transactions.
  absl::StatusOr<bool> Checkpoint();

 private:
  enum class Mode { kPlain, kBetweenWrites, kSnapshot, kTransaction, kChange };
  using Work = std::function<absl::Status(sql::Session&)>;

  template <typename Function, typename Result = std::invoke_result_t<Function, sql::Session&>>
  Result Run(Mode mode, const Function& work) {
    Result result;
    const absl::Status status =
        InSession(mode, [&](sql::Session& session) { return StatusOf(result = work(session)); });
    return status.ok() ? result : status;
  }
  static absl::Status StatusOf(const absl::Status& status) { return status; }
  template <typename T>
  static absl::Status StatusOf(const absl::StatusOr<T>& result) {
    return result.status();
  }

  absl::Status InSession(Mode mode, const Work& work);
  static absl::Status InTransaction(Mode mode, sql::Session& session, const Work& work);

  sql::Connector connector_;
  std::mutex mutex_;
  std::condition_variable released_;
  std::vector<std::unique_ptr<sql::Session>> idle_;
  size_t in_use_ = 0;
  // Changes wait for each other here, where they hold no session.
  bool is_changing_ = false;
  // If so, all that write wait there. SQLite itself would let a busy writer starve the others.
  bool has_one_writer_ = false;
};

// Whether the tables exist and need no migration.
bool IsSchemaCurrent(sql::Session& session);

// Creates the tables, or migrates those of an earlier release. Call it in a transaction. It refuses the
// tables of a later release.
absl::Status MigrateSchema(sql::Session& session);

}  // namespace scorenet
