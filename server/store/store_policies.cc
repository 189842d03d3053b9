// Store's policies and history.

#include "server/store/queries.h"
#include "server/store/store.h"

namespace scorenet {
namespace {

absl::StatusOr<StoredPolicy> ReadPolicy(sql::Session& session, std::string_view name) {
  RETURN_IF_ERROR(queries::CheckModel(session, name));
  ASSIGN_OR_RETURN(
      const sql::Result rows,
      session.Run("SELECT records, id_field, keep_days, share FROM scorenet_policies WHERE name = $1",
                  {name}));
  StoredPolicy policy = rows.empty() ? StoredPolicy() : PolicyIn(rows[0]);
  ASSIGN_OR_RETURN(policy.live, queries::AliasTarget(session, name, kLiveAlias));
  ASSIGN_OR_RETURN(policy.challenger, queries::AliasTarget(session, name, kChallengerAlias));
  return policy;
}

absl::Status WritePolicy(sql::Session& session, std::string_view name, const StoredPolicy& policy) {
  RETURN_IF_ERROR(queries::Touch(session, name));
  return session.Do(
      "INSERT INTO scorenet_policies VALUES ($1, $2, $3, $4, $5) ON CONFLICT (name) DO UPDATE SET records = "
      "$2, id_field = $3, keep_days = $4, share = $5",
      {name, policy.records ? 1 : 0, sql::Blob{policy.id_field}, policy.keep_days, policy.share});
}

}  // namespace

StoredPolicy PolicyIn(std::span<const sql::Value> row) {
  return {row[0].number != 0, row[1].bytes, static_cast<uint32_t>(row[2].number),
          static_cast<uint32_t>(row[3].number)};
}

absl::Status Store::SetRecording(std::string_view name, std::optional<bool> records,
                                 std::string_view id_field, std::optional<uint32_t> keep_days,
                                 const Author& author) {
  return database_.Change([&](sql::Session& session) {
    ASSIGN_OR_RETURN(StoredPolicy policy, ReadPolicy(session, name));
    policy.records = records.value_or(policy.records);
    if (!id_field.empty()) policy.id_field = id_field;
    policy.keep_days = keep_days.value_or(policy.keep_days);
    if (records.value_or(true) && policy.id_field.empty())
      return Invalid("name the field that identifies a row, with `id_field`");
    if (!policy.records && policy.challenger != 0 && policy.share == 0)
      return Error(absl::StatusCode::kFailedPrecondition,
                   "version {} is a shadow, which needs recording; end the split first", policy.challenger);
    RETURN_IF_ERROR(WritePolicy(session, name, policy));
    const std::string turned =
        policy.records ? "recording is on, by " + Quoted(policy.id_field) : "recording is off";
    const std::string kept =
        policy.keep_days == 0 ? "until they are erased" : fmt::format("for {} days", policy.keep_days);
    return AddToHistory(session, name,
                        {"record", 0, fmt::format("{}; decisions are kept {}", turned, kept), author});
  });
}

absl::Status Store::SetSplit(std::string_view name, uint32_t live, uint32_t challenger, uint32_t share,
                             const Author& author) {
  return database_.Change([&](sql::Session& session) {
    ASSIGN_OR_RETURN(StoredPolicy policy, ReadPolicy(session, name));
    if (challenger == 0) {
      ASSIGN_OR_RETURN(const uint32_t ended, queries::EndSplit(session, name));
      if (ended == 0) return absl::OkStatus();
      return AddToHistory(session, name,
                          {"split", ended, fmt::format("ended the split with version {}", ended), author});
    }
    RETURN_IF_ERROR(queries::CheckAliasIsAt(session, name, kLiveAlias, live));
    RETURN_IF_ERROR(queries::Resolve(session, {name, challenger}).status());
    if (share == 0 && !policy.records)
      return absl::FailedPreconditionError("a shadow's scores are only recorded, so turn recording on first");
    policy.share = share;
    RETURN_IF_ERROR(WritePolicy(session, name, policy));
    RETURN_IF_ERROR(queries::PointAlias(session, name, kChallengerAlias, challenger));
    const std::string what = share == 0 ? fmt::format("made version {} the shadow of {}", challenger, live)
                                        : fmt::format("gave version {} {:g}% of the rows of {}", challenger,
                                                      100.0 * share / StoredPolicy::kWholeShare, live);
    return AddToHistory(session, name, {"split", challenger, what, author});
  });
}

absl::StatusOr<StoredPolicy> Store::Policy(std::string_view name) {
  return database_.Snapshot([&](sql::Session& session) { return ReadPolicy(session, name); });
}

absl::StatusOr<std::vector<HistoryEntry>> Store::History(std::string_view name, int64_t below,
                                                         uint32_t limit) {
  return database_.Read([&](sql::Session& session) -> absl::StatusOr<std::vector<HistoryEntry>> {
    ASSIGN_OR_RETURN(const int64_t last, LastInHistory(session, name));
    if (last == 0) RETURN_IF_ERROR(queries::CheckModel(session, name));
    return ReadHistory(session, name, below, limit);
  });
}

}  // namespace scorenet
