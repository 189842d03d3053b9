#pragma once

#include <mutex>
#include <vector>

#include "server/store/sql.h"

namespace scorenet {

// Sessions for reuse, and transactions on them. Thread-safe.
class Database {
 public:
  using Work = std::function<absl::Status(sql::Session&)>;

  explicit Database(sql::Connector connector) : connector_(std::move(connector)) {}

  // Creates or migrates the tables if need be, and refuses those of a later release.
  absl::Status Prepare();

  absl::Status Read(const Work& work);

  // Runs `work` in a transaction that commits only if it succeeds.
  absl::Status Transact(const Work& work);

  // A transaction that first raises the revision. That row's lock makes changes take turns, on all replicas.
  absl::Status Change(const Work& work);

 private:
  sql::Connector connector_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<sql::Session>> idle_;
};

}  // namespace scorenet
