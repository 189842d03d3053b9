#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "server/store/blobs.h"
#include "server/store/decision_log.h"
#include "server/store/ref.h"

// The persistent store of models.
namespace scorenet {

struct NewVersion {
  std::string_view name;
  std::string_view info;
  std::string_view model;
  // The idempotency key: if a version of this model already has it, nothing is stored.
  std::string_view request_id;
  // Why it does not go live; empty if it does.
  std::string_view held_back;
  // Compare-and-swap: the commit is ABORTED unless this is the live version (0 for none).
  uint32_t expected_live = 0;
  // The serialisation format of `model`.
  uint32_t format = 0;
  // A version that the model differs little from, or 0.
  uint32_t parent = 0;
  // For the history.
  std::string_view action = "train";
  Author author;
};

// What happens to a model's predictions, as v1::Policy describes it.
struct StoredPolicy {
  static constexpr uint32_t kWholeShare = 1'000'000;

  bool records = false;
  std::string id_field;
  uint32_t keep_days = 0;
  // In millionths.
  uint32_t share = 0;
  // From the aliases; 0 for none.
  uint32_t live = 0;
  uint32_t challenger = 0;
};

// A version without its model.
struct StoredVersion {
  uint32_t version = 0;
  // DATA_LOSS if it is damaged.
  absl::StatusOr<std::string> info = "";
  std::string held_back;
  std::vector<std::string> aliases;
  // A hash of its record and model. After a failover or a restore, a number can come to mean other content.
  int64_t fingerprint = 0;
  size_t model_bytes = 0;
};

using Aliases = std::map<std::string, uint32_t, std::less<>>;

struct StoredModel {
  std::string name;
  uint32_t versions = 0;
  Aliases aliases;
};

// One replica's drift counts for a version in one hour, numbered from the Unix epoch.
struct StoredTraffic {
  std::string name;
  uint32_t version;
  int64_t hour;
  std::string counts;
};

// Versions, aliases, policies and traffic, as bytes and numbers. Each change is one transaction with its
// history entry, durable when it returns. Thread-safe, and any number of stores may share a database.
class Store {
 public:
  static absl::StatusOr<std::unique_ptr<Store>> Open(sql::Connector connector);

  struct Committed {
    uint32_t version;
    // False for a repeated request.
    bool is_new;
    int64_t fingerprint = 0;
  };
  absl::StatusOr<Committed> Commit(const NewVersion& version);

  struct Move {
    uint32_t from;
    uint32_t to;
  };
  absl::StatusOr<Move> SetAlias(const ModelRef& target, std::string_view alias,
                                std::optional<uint32_t> expected, const Author& author = {});
  absl::Status DeleteAlias(std::string_view name, std::string_view alias, const Author& author = {});
  // Without `force`, recorded decisions are in the way of these two.
  absl::Status DeleteVersion(std::string_view name, uint32_t version, bool force = false,
                             const Author& author = {});
  absl::Status DeleteModel(std::string_view name, bool force = false, const Author& author = {});
  // Deletes all versions but the newest `keep` and those with an alias or decisions, and returns their
  // numbers.
  absl::StatusOr<std::vector<uint32_t>> Prune(std::string_view name, uint32_t keep,
                                              const Author& author = {});

  // What is empty or absent stays as it is.
  absl::Status SetRecording(std::string_view name, std::optional<bool> records, std::string_view id_field,
                            std::optional<uint32_t> keep_days, const Author& author);
  // A `share` of 0 makes a shadow, and a `challenger` of 0 ends the split. ABORTED unless `live` is still
  // live.
  absl::Status SetSplit(std::string_view name, uint32_t live, uint32_t challenger, uint32_t share,
                        const Author& author);
  absl::StatusOr<StoredPolicy> Policy(std::string_view name);
  // Newest first.
  absl::StatusOr<std::vector<HistoryEntry>> History(std::string_view name, int64_t below, uint32_t limit);
  DecisionLog& decisions() { return decisions_; }

  // Copies all that is stored, as of one moment, into `file`, which exists and is empty, as a SQLite
  // database. It stops at an error from `may_go_on`, which it calls often.
  absl::Status BackUp(const std::filesystem::path& file, const std::function<absl::Status()>& may_go_on);
  // Copies a backup into this store, which must hold no model, in one transaction. It may migrate the file.
  absl::Status Restore(const std::filesystem::path& file);

  // A point in the store's history.
  struct Position {
    int64_t revision = -1;
    int64_t token = 0;
    // Whether it is known to be, or to follow from, the position that was asked about.
    bool is_descendant = false;
  };
  absl::StatusOr<Position> PositionSince(const Position& known);

  struct AliasedVersions {
    Aliases aliases;
    std::map<uint32_t, int64_t> fingerprints;
    StoredPolicy policy;
  };
  // For each name whose aliases may have changed after that revision, those that it has now.
  absl::StatusOr<std::map<std::string, AliasedVersions>> AliasesChangedAfter(int64_t revision);
  // The version that has this request id, or 0.
  absl::StatusOr<uint32_t> FindRequest(std::string_view name, std::string_view request_id);
  // Of a version, or 0 if there is none.
  absl::StatusOr<int64_t> Fingerprint(std::string_view name, uint32_t version);
  // NOT_FOUND, saying what is missing, unless the version exists.
  absl::StatusOr<StoredVersion> Describe(const ModelRef& ref);
  absl::StatusOr<std::string> ReadModel(std::string_view name, uint32_t version);
  absl::StatusOr<std::vector<StoredModel>> ListModels(std::string_view after, uint32_t limit);
  // Newest first.
  absl::StatusOr<std::vector<StoredVersion>> ListVersions(std::string_view name, uint32_t below,
                                                          uint32_t limit);

  // Overwrites the replica's earlier counts, so it is idempotent. Counts of deleted versions are dropped.
  absl::Status SaveTraffic(int64_t replica, std::span<const StoredTraffic> traffic);
  absl::Status ForgetTraffic(int64_t before_hour);
  // The counts of every replica, in no order.
  absl::StatusOr<std::vector<std::string>> ReadTraffic(std::string_view name, uint32_t version,
                                                       int64_t first_hour);

 private:
  explicit Store(sql::Connector connector) : database_(std::move(connector)) {}

  absl::StatusOr<LayeredBytes> ReadChecked(std::string_view name, uint32_t version);
  // Runs a change that deletes versions, even on a full disk, and then deletes the blobs that it has left
  // unused.
  absl::Status Delete(const std::function<absl::Status(sql::Session&)>& change);

  Database database_;
  DecisionLog decisions_{database_};
};

// From the columns records, id_field, keep_days and share.
StoredPolicy PolicyIn(std::span<const sql::Value> row);

// DATA_LOSS that names the version.
absl::Status Damaged(std::string_view name, uint32_t version, std::string_view problem);

}  // namespace scorenet
