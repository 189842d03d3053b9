#include "server/store/history.h"

namespace scorenet {

absl::StatusOr<int64_t> LastInHistory(sql::Session& session, std::string_view name) {
  return session.Number("SELECT max(number) FROM scorenet_history WHERE name = $1", {name});
}

absl::Status AddToHistory(sql::Session& session, std::string_view name, const HistoryEntry& entry) {
  ASSIGN_OR_RETURN(const int64_t last, LastInHistory(session, name));
  return session.Do("INSERT INTO scorenet_history VALUES ($1, $2, $3, $4, $5, $6, $7, $8)",
                    {name, last + 1, MicrosecondsNow(), sql::Blob{entry.author.who}, entry.action,
                     entry.version, sql::Blob{entry.what}, sql::Blob{entry.author.note}});
}

absl::StatusOr<std::vector<HistoryEntry>> ReadHistory(sql::Session& session, std::string_view name,
                                                      int64_t below, uint32_t limit) {
  ASSIGN_OR_RETURN(const sql::Result rows,
                   session.Run("SELECT action, version, what, who, note, number, time FROM scorenet_history "
                               "WHERE name = $1 AND number < $2 ORDER BY number DESC LIMIT $3",
                               {name, below, limit}));
  std::vector<HistoryEntry> entries;
  entries.reserve(rows.size());
  for (const auto& row : rows)
    entries.push_back({row[0].bytes,
                       static_cast<uint32_t>(row[1].number),
                       row[2].bytes,
                       {row[3].bytes, row[4].bytes},
                       row[5].number,
                       row[6].number});
  return entries;
}

}  // namespace scorenet
