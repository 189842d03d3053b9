#include "server/base/cancellation.h"
#include "server/store/store.h"

namespace scorenet {
namespace {

// Implements the backups of store.h.

struct CopiedTable {
  const char* name;
  // Rows are copied for one value of this column at a time, so that little is in memory.
  const char* key;
  // For each column: t for text, i for an integer, b for a blob.
  std::string_view types;
};

constexpr auto kCopiedTables = std::to_array<CopiedTable>({{"scorenet_names", "name", "tii"},
                                                           {"scorenet_versions", "name", "tiibtbiii"},
                                                           {"scorenet_pieces", "name", "tiiit"},
                                                           {"scorenet_blobs", "id", "tb"},
                                                           {"scorenet_aliases", "name", "tti"},
                                                           {"scorenet_traffic", "name", "tiiib"}});

absl::Status CopyTable(const CopiedTable& table, sql::Session& from, sql::Session& to,
                       const std::function<absl::Status()>& may_go_on) {
  const std::string select = fmt::format("SELECT * FROM {} WHERE {} = $1", table.name, table.key);
  std::string insert = fmt::format("INSERT INTO {} VALUES ($1", table.name);
  for (size_t i = 2; i <= table.types.size(); ++i) insert += fmt::format(", ${}", i);
  insert += ")";
  RETURN_IF_ERROR(to.Do(fmt::format("DELETE FROM {}", table.name).c_str()));
  ASSIGN_OR_RETURN(const sql::Result keys,
                   from.Run(fmt::format("SELECT DISTINCT {} FROM {}", table.key, table.name).c_str()));
  for (const auto& key : keys) {
    RETURN_IF_ERROR(CancellationScope::Check());
    RETURN_IF_ERROR(may_go_on());
    ASSIGN_OR_RETURN(const sql::Result rows, from.Run(select.c_str(), {key[0].bytes}));
    for (const auto& row : rows) {
      std::vector<sql::Parameter> values;
      values.reserve(table.types.size());
      for (size_t i = 0; i < table.types.size(); ++i) {
        values.push_back(table.types[i] == 'i'   ? sql::Parameter(row.at(i).number)
                         : table.types[i] == 't' ? sql::Parameter(row.at(i).bytes)
                                                 : sql::Blob{row.at(i).bytes});
      }
      RETURN_IF_ERROR(to.Execute(insert.c_str(), values).status());
    }
  }
  return absl::OkStatus();
}

absl::Status CopyTables(Database& from, sql::Session& to, const std::function<absl::Status()>& may_go_on) {
  RETURN_IF_ERROR(from.Snapshot([&](sql::Session& source) {
    for (const CopiedTable& table : kCopiedTables) RETURN_IF_ERROR(CopyTable(table, source, to, may_go_on));
    return absl::OkStatus();
  }));
  // Revisions are the database's own. This one tells any running replica to read every name again.
  return to.Do("UPDATE scorenet_names SET revision = (SELECT revision FROM scorenet_state)");
}

absl::Status CheckIsBackup(sql::Session& session) {
  const absl::StatusOr<sql::Result> check = session.Run("PRAGMA integrity_check");
  if (!check.ok() || check->at(0)[0].bytes != "ok") return absl::DataLossError("");
  return session.Number("SELECT format FROM scorenet_state").status();
}

}  // namespace

absl::Status Store::BackUp(const std::filesystem::path& file,
                           const std::function<absl::Status()>& may_go_on) {
  Database backup(sql::ConnectToSqliteFile(file));
  RETURN_IF_ERROR(backup.Prepare());
  return backup.Transact([&](sql::Session& session) { return CopyTables(database_, session, may_go_on); });
}

absl::Status Store::Restore(const std::filesystem::path& file) {
  Database backup(sql::ConnectToSqliteFile(file));
  if (!backup.Read(CheckIsBackup).ok())
    return Invalid("the file is not a Scorenet backup, or is damaged or cut short");
  RETURN_IF_ERROR(backup.Prepare());
  return database_.Change([&](sql::Session& session) {
    ASSIGN_OR_RETURN(const int64_t any, session.Number("SELECT version FROM scorenet_versions LIMIT 1"));
    if (any == 0) return CopyTables(backup, session, absl::OkStatus);
    return absl::FailedPreconditionError(
        "there are models here already; restore into an empty data folder or database");
  });
}

}  // namespace scorenet
