#pragma once

#include <optional>

#include "server/store/history.h"

namespace scorenet {

// One scored row. docs/format.md says what its bytes hold.
struct StoredDecision {
  // Together they are unique within a model, and give the order.
  int64_t time = 0;
  int64_t serial = 0;
  std::string id;
  uint32_t version = 0;
  std::string outcome;
  std::string shadow;
  std::string verdict;
  std::string detail;
};

// Some of one model's decisions, to be stored together.
struct DecisionBatch {
  std::string name;
  std::vector<StoredDecision> decisions;
  // If so, they are stored already, and only their `shadow` is new.
  bool is_of_shadows = false;
};

struct DecisionFilter {
  enum class Which {
    kAll,
    kWithOutcome,
    // The one that has the id's outcome, or else its last.
    kOneForEachId,
  };

  std::string_view name;
  // 0 for every version.
  uint32_t version = 0;
  std::optional<std::string_view> id;
  Which which = Which::kAll;
  bool with_detail = true;
  // Only those made later than this.
  int64_t after = 0;
};

// The recorded decisions of all models, with their outcomes. Thread-safe.
class DecisionLog {
 public:
  explicit DecisionLog(Database& database) : database_(database) {}

  // In one transaction. Returns for each batch whether it was stored, which it is not if its version has been
  // deleted.
  absl::StatusOr<std::vector<bool>> Add(std::span<const DecisionBatch* const> batches);

  struct Outcome {
    std::string id;
    std::string bytes;
  };
  // Stores them in order, some thousands to a transaction, and returns the positions of those whose id has no
  // decision.
  absl::StatusOr<std::vector<size_t>> SetOutcomes(std::string_view name, std::span<const Outcome> outcomes,
                                                  const Author& author);

  // Visits, oldest first, those that were stored when it began and have not expired. It holds no session
  // during a visit.
  absl::Status ForEachPage(const DecisionFilter& filter,
                           const std::function<absl::Status(std::vector<StoredDecision>&)>& visit);

  // Returns how many it erased. By then SQLite's files hold nothing of them.
  absl::StatusOr<size_t> Forget(std::string_view name, std::string_view id, const Author& author);

  // Each deletes a little at a time, so that recording goes on meanwhile.
  absl::Status DeleteExpired();
  absl::Status DeleteBefore(std::string_view name, int64_t time);

 private:
  Database& database_;
};

}  // namespace scorenet
