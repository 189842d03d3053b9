#include "server/store/decision_log.h"

#include <map>
#include <thread>

#include "server/base/cancellation.h"
#include "server/base/limits.h"
#include "server/store/queries.h"

namespace scorenet {
namespace {

constexpr int64_t kMicrosecondsADay = 86'400'000'000;
// Small enough that a transaction holds recording up for only milliseconds.
constexpr size_t kRowsAtOnce = 2'048;
// A detail may have megabytes.
constexpr size_t kDetailsAtOnce = 128;
// Deleting decisions writes to the log too, so recording must never take the last of a disk.
constexpr size_t kRoomForDeleting = 12 * limits::kMegabyte;

int64_t ExpiryTime(int64_t keep_days) {
  return keep_days == 0 ? 0 : MicrosecondsNow() - keep_days * kMicrosecondsADay;
}

// Remembers the answers. On PostgreSQL the lock makes a delete wait, and then see the new decisions.
class VersionChecker {
 public:
  explicit VersionChecker(sql::Session& session) : session_(session) {}

  absl::StatusOr<bool> HasAll(const DecisionBatch& batch) {
    for (const StoredDecision& decision : batch.decisions) {
      const auto [known, is_new] = exists_.try_emplace({batch.name, decision.version});
      if (is_new) {
        const std::string select =
            fmt::format("SELECT version FROM scorenet_versions WHERE name = $1 AND version = $2{}",
                        session_.has_one_writer() ? "" : " FOR KEY SHARE");
        ASSIGN_OR_RETURN(known->second, session_.Number(select.c_str(), {batch.name, decision.version}));
      }
      if (known->second == 0) return false;
    }
    return true;
  }

 private:
  sql::Session& session_;
  std::map<std::pair<std::string_view, uint32_t>, int64_t> exists_;
};

std::string SelectionOf(const DecisionFilter& filter) {
  // The plus keeps the version's index out of the plan, as each page would then have to be sorted.
  std::string select = fmt::format(
      "SELECT time, serial, id, version, outcome, shadow, verdict{} FROM scorenet_decisions d WHERE name = "
      "$1 AND "
      "(time, serial) > ($2, $3) AND time <= $4 AND $5 IN (0, +version)",
      filter.with_detail ? ", detail" : "");
  if (filter.id) select += " AND id = $6";
  if (filter.which == DecisionFilter::Which::kWithOutcome) select += " AND length(outcome) > 0";
  if (filter.which == DecisionFilter::Which::kOneForEachId) {
    constexpr std::string_view kOfSameId =
        "SELECT 1 FROM scorenet_decisions o WHERE o.name = d.name AND o.id = d.id";
    select += fmt::format(
        " AND (length(outcome) > 0 OR (NOT EXISTS ({0} AND (o.time, o.serial) > (d.time, d.serial)) AND NOT "
        "EXISTS ({0} AND length(o.outcome) > 0)))",
        kOfSameId);
  }
  return select +
         fmt::format(" ORDER BY time, serial LIMIT {}", filter.with_detail ? kDetailsAtOnce : kRowsAtOnce);
}

}  // namespace

absl::StatusOr<std::vector<bool>> DecisionLog::Add(std::span<const DecisionBatch* const> batches) {
  return database_.Transact([&](sql::Session& session) -> absl::StatusOr<std::vector<bool>> {
    VersionChecker versions(session);
    std::vector<bool> is_stored;
    std::vector<sql::Parameter> decisions;
    std::vector<sql::Parameter> shadows;
    size_t bytes = 0;
    for (const DecisionBatch* batch : batches) {
      ASSIGN_OR_RETURN(const bool is_served, versions.HasAll(*batch));
      is_stored.push_back(is_served);
      if (!is_served) continue;
      for (const StoredDecision& each : batch->decisions) {
        bytes += each.verdict.size() + each.detail.size();
        batch->is_of_shadows ? shadows.append_range(std::to_array<sql::Parameter>(
                                   {batch->name, each.time, each.serial, sql::Blob{each.shadow}}))
                             : decisions.append_range(std::to_array<sql::Parameter>(
                                   {batch->name, each.time, each.serial, sql::Blob{each.id}, each.version,
                                    sql::Blob{}, sql::Blob{each.verdict}, sql::Blob{each.detail}}));
      }
    }
    RETURN_IF_ERROR(session.CheckDiskHasRoom(bytes + kRoomForDeleting));
    RETURN_IF_ERROR(
        session
            .ExecuteMany("INSERT INTO scorenet_decisions VALUES ($1, $2, $3, $4, $5, $6, $6, $7, $8)",
                         decisions, 8)
            .status());
    if (!shadows.empty())
      RETURN_IF_ERROR(
          session
              .ExecuteMany(
                  "UPDATE scorenet_decisions SET shadow = $4 WHERE name = $1 AND time = $2 AND serial = $3",
                  shadows, 4)
              .status());
    return is_stored;
  });
}

absl::StatusOr<std::vector<size_t>> DecisionLog::SetOutcomes(std::string_view name,
                                                             std::span<const Outcome> outcomes,
                                                             const Author& author) {
  std::vector<size_t> unknown;
  int64_t entry_number = 0;
  for (size_t first = 0; first < outcomes.size(); first += kRowsAtOnce) {
    std::vector<sql::Parameter> parameters;
    for (const Outcome& outcome : outcomes.subspan(first, std::min(kRowsAtOnce, outcomes.size() - first)))
      parameters.append_range(
          std::to_array<sql::Parameter>({name, sql::Blob{outcome.id}, sql::Blob{outcome.bytes}}));
    RETURN_IF_ERROR(database_.Transact([&](sql::Session& session) {
      RETURN_IF_ERROR(queries::LockRevisionRow(session));
      ASSIGN_OR_RETURN(
          const std::vector<size_t> changed,
          session.ExecuteMany("UPDATE scorenet_decisions SET outcome = $3 WHERE name = $1 AND (time, serial) "
                              "= (SELECT time, serial FROM scorenet_decisions WHERE name = $1 AND id = $2 "
                              "ORDER BY length(outcome) > 0 DESC, time DESC, serial DESC LIMIT 1)",
                              parameters, 3));
      for (size_t i = 0; i < changed.size(); ++i) {
        if (changed[i] == 0) unknown.push_back(first + i);
      }
      const size_t done = first + changed.size();
      // The first transaction writes the entry and the others bring it up to date, so it is true even if they
      // stop.
      const HistoryEntry entry{"outcomes", 0,
                               fmt::format("joined {} of {} outcomes; {} had an unknown id",
                                           done - unknown.size(), outcomes.size(), unknown.size()),
                               author};
      if (first > 0)
        return session.Do("UPDATE scorenet_history SET what = $3 WHERE name = $1 AND number = $2",
                          {name, entry_number, sql::Blob{entry.what}});
      RETURN_IF_ERROR(AddToHistory(session, name, entry));
      ASSIGN_OR_RETURN(entry_number, LastInHistory(session, name));
      return absl::OkStatus();
    }));
  }
  return unknown;
}

absl::Status DecisionLog::ForEachPage(
    const DecisionFilter& filter, const std::function<absl::Status(std::vector<StoredDecision>&)>& visit) {
  ASSIGN_OR_RETURN(const sql::Result bounds, database_.Read([&](sql::Session& session) {
    return session.Run(
        "SELECT (SELECT keep_days FROM scorenet_policies WHERE name = $1), (SELECT max(time) FROM "
        "scorenet_decisions WHERE name = $1)",
        {filter.name});
  }));
  std::vector<sql::Parameter> parameters = {filter.name,
                                            std::max(ExpiryTime(bounds[0][0].number), filter.after + 1), 0,
                                            bounds[0][1].number, filter.version};
  if (filter.id) parameters.emplace_back(sql::Blob{*filter.id});
  const std::string select = SelectionOf(filter);
  for (std::vector<StoredDecision> page;; page.clear()) {
    RETURN_IF_ERROR(CancellationScope::Check());
    ASSIGN_OR_RETURN(sql::Result rows, database_.Read([&](sql::Session& session) {
      return session.Execute(select.c_str(), parameters);
    }));
    if (rows.empty()) return absl::OkStatus();
    for (auto& row : rows) {
      page.push_back({row[0].number, row[1].number, std::move(row[2].bytes),
                      static_cast<uint32_t>(row[3].number), std::move(row[4].bytes), std::move(row[5].bytes),
                      std::move(row[6].bytes), filter.with_detail ? std::move(row[7].bytes) : ""});
    }
    parameters[1] = page.back().time;
    parameters[2] = page.back().serial;
    RETURN_IF_ERROR(visit(page));
  }
}

absl::StatusOr<size_t> DecisionLog::Forget(std::string_view name, std::string_view id, const Author& author) {
  ASSIGN_OR_RETURN(
      const size_t erased, database_.Change([&](sql::Session& session) -> absl::StatusOr<size_t> {
        RETURN_IF_ERROR(queries::CheckModel(session, name));
        ASSIGN_OR_RETURN(const std::vector<size_t> changed,
                         session.ExecuteMany("DELETE FROM scorenet_decisions WHERE name = $1 AND id = $2",
                                             std::to_array<sql::Parameter>({name, sql::Blob{id}}), 2));
        RETURN_IF_ERROR(AddToHistory(
            session, name,
            {"forget", 0, fmt::format("erased the decisions of one id, {} in all", changed[0]), author}));
        return changed[0];
      }));
  for (;; std::this_thread::sleep_for(kCancellationPeriod)) {
    ASSIGN_OR_RETURN(const bool has_left_the_log, database_.Checkpoint());
    if (has_left_the_log) return erased;
    RETURN_IF_ERROR(CancellationScope::Check());
  }
}

absl::Status DecisionLog::DeleteExpired() {
  ASSIGN_OR_RETURN(const sql::Result policies, database_.Read([](sql::Session& session) {
    return session.Run("SELECT name, keep_days FROM scorenet_policies WHERE keep_days > 0");
  }));
  for (const auto& policy : policies)
    RETURN_IF_ERROR(DeleteBefore(policy[0].bytes, ExpiryTime(policy[1].number)));
  return absl::OkStatus();
}

absl::Status DecisionLog::DeleteBefore(std::string_view name, int64_t time) {
  for (bool has_deleted = false;; has_deleted = true) {
    ASSIGN_OR_RETURN(const sql::Result keys, database_.Read([&](sql::Session& session) {
      return session.Run(
          "SELECT time, serial FROM scorenet_decisions WHERE name = $1 AND time < $2 ORDER BY time, serial "
          "LIMIT $3",
          {name, time, static_cast<int64_t>(kRowsAtOnce)});
    }));
    if (keys.empty()) return has_deleted ? database_.Checkpoint().status() : absl::OkStatus();
    RETURN_IF_ERROR(database_.Transact([&](sql::Session& session) {
      RETURN_IF_ERROR(queries::LockRevisionRow(session));
      return session.Do("DELETE FROM scorenet_decisions WHERE name = $1 AND (time, serial) <= ($2, $3)",
                        {name, keys.back()[0].number, keys.back()[1].number});
    }));
  }
}

}  // namespace scorenet
