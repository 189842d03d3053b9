#include "server/base/cancellation.h"
#include "server/store/store.h"

namespace scorenet {
namespace {

// Implements the backups of store.h.

struct CopiedTable {
  const char* name;
  // The primary key, which is the first columns. Rows are copied in its order, a few at a time.
  std::string_view key;
  // For each column: t for text, i for an integer, b for a blob.
  std::string_view types;
};

constexpr auto kCopiedTables =
    std::to_array<CopiedTable>({{"scorenet_names", "name", "tii"},
                                {"scorenet_versions", "name, version", "tiibtbiii"},
                                {"scorenet_pieces", "name, version, layer, start", "tiiit"},
                                {"scorenet_blobs", "id", "tb"},
                                {"scorenet_aliases", "name, alias", "tti"},
                                {"scorenet_traffic", "name, version, hour, replica", "tiiib"},
                                {"scorenet_history", "name, number", "tiibtibb"},
                                {"scorenet_policies", "name", "tibii"},
                                {"scorenet_decisions", "name, time, serial", "tiibibbbb"}});

// Such as "$1, $2, $3".
std::string Placeholders(size_t count) {
  std::string text = "$1";
  for (size_t i = 2; i <= count; ++i) text += fmt::format(", ${}", i);
  return text;
}

absl::Status CopyTable(const CopiedTable& table, sql::Session& from, sql::Session& to,
                       const std::function<absl::Status()>& may_go_on) {
  const size_t width = table.types.size();
  const size_t key_width = std::ranges::count(table.key, ',') + 1;
  const std::string order = fmt::format("ORDER BY {} LIMIT 32", table.key);
  const std::string next = fmt::format("SELECT * FROM {} WHERE ({}) > ({}) {}", table.name, table.key,
                                       Placeholders(key_width), order);
  const std::string insert = fmt::format("INSERT INTO {} VALUES ({})", table.name, Placeholders(width));
  RETURN_IF_ERROR(to.Do(fmt::format("DELETE FROM {}", table.name).c_str()));
  ASSIGN_OR_RETURN(sql::Result rows, from.Run(fmt::format("SELECT * FROM {} {}", table.name, order).c_str()));
  while (!rows.empty()) {
    RETURN_IF_ERROR(CancellationScope::Check());
    RETURN_IF_ERROR(may_go_on());
    std::vector<sql::Parameter> values;
    for (const auto& row : rows) {
      for (size_t i = 0; i < width; ++i) {
        values.push_back(table.types[i] == 'i'   ? sql::Parameter(row.at(i).number)
                         : table.types[i] == 't' ? sql::Parameter(row.at(i).bytes)
                                                 : sql::Blob{row.at(i).bytes});
      }
    }
    RETURN_IF_ERROR(to.ExecuteMany(insert.c_str(), values, width).status());
    ASSIGN_OR_RETURN(rows, from.Execute(next.c_str(), std::span(values).last(width).first(key_width)));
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
    ASSIGN_OR_RETURN(
        const int64_t any,
        session.Number(
            "SELECT version FROM scorenet_versions UNION ALL SELECT number FROM scorenet_history LIMIT 1"));
    if (any == 0) return CopyTables(backup, session, absl::OkStatus);
    return absl::FailedPreconditionError(
        "there are models here already, or their history; restore into an empty data folder or database");
  });
}

}  // namespace scorenet
