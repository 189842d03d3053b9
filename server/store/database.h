#pragma once

#include <mutex>
#include <vector>

#include "server/store/sql.h"

namespace scorenet {

// A pool of database connections, and transactions on them. Thread-safe.
class Database {
 public:
  using Work = std::function<absl::Status(sql::Session&)>;

  explicit Database(sql::Connector connector) : connector_(std::move(connector)) {}

  // Creates or migrates the tables if need be, and refuses those of a later release.
  absl::Status Prepare();

  // Each runs `work(session)`, and returns the Status or StatusOr that it does.
  auto Read(const auto& work) { return Run(&Database::InSession, work); }
  // In a transaction that commits only if it succeeds.
  auto Transact(const auto& work) { return Run(&Database::InTransaction, work); }
  // In a transaction that first increments the revision, whose row lock serialises writes across replicas.
  auto Change(const auto& work) { return Run(&Database::InChange, work); }

 private:
  template <typename Function, typename Result = std::invoke_result_t<Function, sql::Session&>>
  Result Run(absl::Status (Database::*run)(const Work&), const Function& work) {
    Result result;
    const absl::Status status =
        (this->*run)([&](sql::Session& session) { return StatusOf(result = work(session)); });
    return status.ok() ? result : status;
  }
  static absl::Status StatusOf(const absl::Status& status) { return status; }
  template <typename T>
  static absl::Status StatusOf(const absl::StatusOr<T>& result) {
    return result.status();
  }

  absl::Status InSession(const Work& work);
  absl::Status InTransaction(const Work& work);
  absl::Status InChange(const Work& work);

  sql::Connector connector_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<sql::Session>> idle_;
};

// Whether the tables exist and need no migration.
bool IsSchemaCurrent(sql::Session& session);

// Creates the tables, or migrates those of an earlier release. Call it in a transaction. It refuses the
// tables of a later release.
absl::Status MigrateSchema(sql::Session& session);

}  // namespace scorenet
