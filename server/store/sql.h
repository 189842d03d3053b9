#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "server/base/status.h"

// A minimal SQL interface, implemented for SQLite and PostgreSQL.
namespace scorenet::sql {

struct Blob {
  std::string_view bytes;
};
using Parameter = std::variant<int64_t, std::string_view, Blob>;

// A result's value: an integer, or else text or a blob.
struct Value {
  int64_t number = 0;
  std::string bytes;
};
using Result = std::vector<std::vector<Value>>;

// One database connection. Not thread-safe.
class Session {
 public:
  virtual ~Session() = default;

  // Runs one statement, whose parameters are $1, $2 and so on. A full disk is RESOURCE_EXHAUSTED, and a
  // database that cannot be reached is UNAVAILABLE. A wait ends when the thread's CancellationScope says so.
  virtual absl::StatusOr<Result> Execute(const char* statement, std::span<const Parameter> parameters) = 0;

  // Runs a statement once for each `width` of the parameters, and returns how many rows each run changed.
  // Call it in a transaction.
  virtual absl::StatusOr<std::vector<size_t>> ExecuteMany(const char* statement,
                                                          std::span<const Parameter> parameters,
                                                          size_t width) = 0;

  // Whether the database has only one transaction that writes at a time. If not, it can lock rows.
  virtual bool has_one_writer() const { return false; }

  // False once the database is known to have closed the session. It does not wait.
  virtual bool IsOpen() { return true; }

  // With `is_snapshot`, the transaction reads the database as it was at one moment.
  virtual absl::Status Begin(bool is_snapshot) = 0;
  // These three are for a database whose disk is the server's own. The first fails unless this much can be
  // written.
  virtual absl::Status CheckDiskHasRoom(size_t /*bytes*/) { return absl::OkStatus(); }
  // Gives up, or takes again, the space that is set aside so that a delete can run on a full disk.
  virtual void HoldSpareSpace(bool /*holds*/) {}
  // Empties the log into the database, which frees its space and erases what it still held. False if a reader
  // is in the way.
  virtual absl::StatusOr<bool> Checkpoint() { return true; }

  absl::StatusOr<Result> Run(const char* statement, std::initializer_list<Parameter> parameters = {}) {
    return Execute(statement, {parameters.begin(), parameters.size()});
  }

  absl::Status Do(const char* statement, std::initializer_list<Parameter> parameters = {}) {
    return Run(statement, parameters).status();
  }

  // The integer in the first row and column, or 0 if there is no row.
  absl::StatusOr<int64_t> Number(const char* statement, std::initializer_list<Parameter> parameters = {}) {
    ASSIGN_OR_RETURN(const Result rows, Run(statement, parameters));
    return rows.empty() ? 0 : rows[0][0].number;
  }
};

// Opens a new session each time it is called.
using Connector = std::function<absl::StatusOr<std::unique_ptr<Session>>()>;

// Creates the folder if need be, and locks it for as long as the connector lives.
absl::StatusOr<Connector> ConnectToSqlite(const std::filesystem::path& folder);

// For a backup: an existing file, which nothing else uses.
Connector ConnectToSqliteFile(const std::filesystem::path& file);

// `url` is as libpq takes it.
absl::StatusOr<Connector> ConnectToPostgres(const std::string& url);

}  // namespace scorenet::sql
