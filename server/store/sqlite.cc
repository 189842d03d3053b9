// Implements sql.h on SQLite.

#include <fcntl.h>
#include <sqlite3.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <thread>

#include "server/base/cancellation.h"
#include "server/base/limits.h"
#include "server/store/erasing_vfs.h"
#include "server/store/sql.h"

namespace scorenet::sql {
namespace {

namespace fs = std::filesystem;

class SqliteSession : public Session {
 public:
  absl::Status Open(const fs::path& file) {
    sqlite3* database = nullptr;
    const int code =
        sqlite3_open_v2(file.c_str(), &database, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, ErasingVfs());
    database_.reset(database);
    if (code != SQLITE_OK) return Failure();
    file_ = file;
    sqlite3_busy_handler(
        database,
        [](void* /*unused*/, int tries) {
          // For up to a minute.
          std::this_thread::sleep_for(kCancellationPeriod / 25);
          return static_cast<int>(tries < 30'000 && (tries % 25 != 24 || CancellationScope::Check().ok()));
        },
        nullptr);
    // With anything less than FULL, a power cut could undo an acknowledged commit.
    for (const char* pragma :
         {"PRAGMA synchronous = FULL", "PRAGMA secure_delete = ON", "PRAGMA journal_size_limit = 16777216"})
      RETURN_IF_ERROR(Do(pragma));
    return absl::OkStatus();
  }

  absl::StatusOr<Result> Execute(const char* text, std::span<const Parameter> parameters) override {
    ASSIGN_OR_RETURN(const Statement statement, Prepare(text, parameters.size()));
    RETURN_IF_ERROR(BindAll(statement, parameters));
    Result result;
    int code = SQLITE_OK;
    while ((code = sqlite3_step(statement.handle.get())) == SQLITE_ROW)
      result.push_back(ReadRow(statement.handle.get()));
    if (code != SQLITE_DONE) return Failure();
    return result;
  }

  absl::StatusOr<std::vector<size_t>> ExecuteMany(const char* text, std::span<const Parameter> parameters,
                                                  size_t width) override {
    ASSIGN_OR_RETURN(const Statement statement, Prepare(text, width));
    std::vector<size_t> changed;
    for (size_t at = 0; at < parameters.size(); at += width) {
      RETURN_IF_ERROR(BindAll(statement, parameters.subspan(at, width)));
      if (sqlite3_step(statement.handle.get()) != SQLITE_DONE) return Failure();
      changed.push_back(sqlite3_changes(database_.get()));
      sqlite3_reset(statement.handle.get());
    }
    return changed;
  }

  bool has_one_writer() const override { return true; }

  // Each of SQLite's transactions is a snapshot. One that read before it took the lock could not write.
  absl::Status Begin(bool is_snapshot) override { return Do(is_snapshot ? "BEGIN" : "BEGIN IMMEDIATE"); }

  // The bytes go to the log, and then to the database. A log that cannot be emptied would block every delete.
  absl::Status CheckDiskHasRoom(size_t bytes) override {
    std::error_code error;
    const uintmax_t free = fs::space(file_, error).available;
    if (error || free >= 2 * bytes + limits::kMegabyte) return absl::OkStatus();
    return Exhausted(
        "the database failed: its disk has {} MB free, and this write needs {}; delete or prune some",
        free / limits::kMegabyte, 2 * bytes / limits::kMegabyte + 2);
  }

  void HoldSpareSpace(bool holds) override {
    const fs::path spare = fs::path(file_).replace_extension("spare");
    if (!holds) return static_cast<void>(unlink(spare.c_str()));
    const int descriptor = open(spare.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
    posix_fallocate(descriptor, 0, 3 * limits::kMegabyte);
    close(descriptor);
  }

  absl::StatusOr<bool> Checkpoint() override {
    // It would wait for a backup's snapshot to end.
    const CancellationScope no_wait([] { return absl::CancelledError(); });
    const absl::StatusOr<int64_t> is_busy = Number("PRAGMA wal_checkpoint(TRUNCATE)");
    // Its cached pages still have their stale bytes, and would bring them back to the log.
    sqlite3_db_release_memory(database_.get());
    if (!is_busy.ok() && !absl::IsCancelled(is_busy.status())) return is_busy.status();
    return is_busy.value_or(1) == 0;
  }

 private:
  struct Statement {
    std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> handle{nullptr, sqlite3_finalize};
    // To SQLite $2 is a name, numbered by where it first appears.
    std::vector<int> indices;
  };

  absl::StatusOr<Statement> Prepare(const char* text, size_t parameters) const {
    Statement statement;
    if (sqlite3_prepare_v2(database_.get(), text, -1, std::out_ptr(statement.handle), nullptr) != SQLITE_OK)
      return Failure();
    for (size_t number = 1; number <= parameters; ++number)
      statement.indices.push_back(
          sqlite3_bind_parameter_index(statement.handle.get(), fmt::format("${}", number).c_str()));
    return statement;
  }

  absl::Status BindAll(const Statement& statement, std::span<const Parameter> parameters) const {
    for (size_t i = 0; i < parameters.size(); ++i) {
      if (Bind(statement.handle.get(), statement.indices[i], parameters[i]) != SQLITE_OK) return Failure();
    }
    return absl::OkStatus();
  }

  static int Bind(sqlite3_stmt* statement, int index, const Parameter& parameter) {
    if (const auto* number = std::get_if<int64_t>(&parameter))
      return sqlite3_bind_int64(statement, index, *number);
    const auto* blob = std::get_if<Blob>(&parameter);
    const std::string_view bytes = blob != nullptr ? blob->bytes : std::get<std::string_view>(parameter);
    const char* data = bytes.empty() ? "" : bytes.data();  // a null pointer would bind NULL
    return blob != nullptr
               ? sqlite3_bind_blob64(statement, index, data, bytes.size(), SQLITE_STATIC)
               : sqlite3_bind_text64(statement, index, data, bytes.size(), SQLITE_STATIC, SQLITE_UTF8);
  }

  static std::vector<Value> ReadRow(sqlite3_stmt* statement) {
    std::vector<Value> row(sqlite3_column_count(statement));
    for (int i = 0; i < static_cast<int>(row.size()); ++i) {
      if (sqlite3_column_type(statement, i) == SQLITE_INTEGER) {
        row[i].number = sqlite3_column_int64(statement, i);
      } else if (const void* bytes = sqlite3_column_blob(statement, i)) {
        row[i].bytes.assign(static_cast<const char*>(bytes), sqlite3_column_bytes(statement, i));
      }
    }
    return row;
  }

  absl::Status Failure() const {
    const int code = sqlite3_errcode(database_.get());
    if (code == SQLITE_BUSY) RETURN_IF_ERROR(CancellationScope::Check());
    return Error(code == SQLITE_FULL                               ? absl::StatusCode::kResourceExhausted
                 : code == SQLITE_CORRUPT || code == SQLITE_NOTADB ? absl::StatusCode::kDataLoss
                                                                   : absl::StatusCode::kUnavailable,
                 "the database failed: {}", sqlite3_errmsg(database_.get()));
  }

  fs::path file_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> database_{nullptr, sqlite3_close};
};

// An flock, which the kernel releases however the process ends.
class FolderLock {
 public:
  explicit FolderLock(const fs::path& file)
      : descriptor_(open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR)) {}
  ~FolderLock() { close(descriptor_); }
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;

  bool Take() const { return descriptor_ >= 0 && flock(descriptor_, LOCK_EX | LOCK_NB) == 0; }

 private:
  int descriptor_;
};

absl::Status FolderError(const fs::path& folder, const std::string& problem) {
  return Error(absl::StatusCode::kFailedPrecondition, "cannot use the data folder {}: {}", folder.string(),
               problem);
}

}  // namespace

Connector ConnectToSqliteFile(const fs::path& file) {
  return [file]() -> absl::StatusOr<std::unique_ptr<Session>> {
    auto session = std::make_unique<SqliteSession>();
    RETURN_IF_ERROR(session->Open(file));
    return session;
  };
}

absl::StatusOr<Connector> ConnectToSqlite(const fs::path& folder) {
  std::error_code error;
  if (fs::create_directories(folder, error)) fs::permissions(folder, fs::perms::owner_all, error);
  if (error) return FolderError(folder, error.message());
  const auto lock = std::make_shared<FolderLock>(folder / "scorenet.lock");
  if (!lock->Take())
    return FolderError(
        folder, errno == EWOULDBLOCK ? "another server is using it" : std::generic_category().message(errno));
  // The write-ahead log inherits the database file's permissions, so create that first, owner-only.
  const fs::path file = folder / "scorenet.db";
  close(open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR));
  Connector connector = [lock, connect = ConnectToSqliteFile(file)] { return connect(); };
  // Both settings stay with the file. The first gives the space of deleted models back.
  ASSIGN_OR_RETURN(const std::unique_ptr<Session> session, connector());
  for (const char* pragma : {"PRAGMA auto_vacuum = FULL", "PRAGMA journal_mode = WAL"})
    RETURN_IF_ERROR(session->Do(pragma));
  session->HoldSpareSpace(true);
  return connector;
}

}  // namespace scorenet::sql
