// Store's drift counts. They change no model, so they do not increment the revision.

#include "server/store/store.h"

namespace scorenet {

absl::Status Store::SaveTraffic(int64_t replica, std::span<const StoredTraffic> traffic) {
  return database_.Transact([&](sql::Session& session) {
    for (const StoredTraffic& row : traffic) {
      RETURN_IF_ERROR(
          session.Do("INSERT INTO scorenet_traffic SELECT name, version, $3, $4, $5 FROM scorenet_versions "
                     "WHERE name = $1 AND version = $2 ON CONFLICT (name, version, hour, replica) DO UPDATE "
                     "SET counts = $5",
                     {row.name, row.version, row.hour, replica, sql::Blob{row.counts}}));
    }
    return absl::OkStatus();
  });
}

absl::Status Store::ForgetTraffic(int64_t before_hour) {
  return database_.Transact([&](sql::Session& session) {
    return session.Do("DELETE FROM scorenet_traffic WHERE hour < $1", {before_hour});
  });
}

absl::StatusOr<std::vector<std::string>> Store::ReadTraffic(std::string_view name, uint32_t version,
                                                            int64_t first_hour) {
  ASSIGN_OR_RETURN(sql::Result rows, database_.Read([&](sql::Session& session) {
    return session.Run("SELECT counts FROM scorenet_traffic WHERE name = $1 AND version = $2 AND hour >= $3",
                       {name, version, first_hour});
  }));
  std::vector<std::string> counts;
  for (auto& row : rows) counts.push_back(std::move(row[0].bytes));
  return counts;
}

}  // namespace scorenet
