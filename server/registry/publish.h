#pragma once

#include "scorenet/v1/scorenet.pb.h"
#include "server/registry/registry.h"
#include "server/training/train.h"

// Stores new versions, and decides whether each becomes live.
namespace scorenet {

// The name to store a new version under, and when to promote it.
struct PublishOptions {
  std::string name;
  std::string request_id;
  v1::Promotion promotion = v1::IF_COMPATIBLE;
  Author author;
  // Scores the call's validation rows with another model.
  std::function<absl::StatusOr<ScoredDataset>(const Model&)> score_validation;

  absl::Status Check() const;
};

// Makes retries idempotent: if a call with this request id succeeded, fills in its response and returns true.
absl::StatusOr<bool> AnswerRepeatedRequest(Registry& registry, const PublishOptions& options,
                                           v1::TrainResponse& response);

// Stores a version, and promotes it if `options.promotion` allows that against the current live version.
absl::Status PublishAsNew(Registry& registry, const PublishOptions& options, const TrainedModel& trained,
                          v1::TrainResponse& response);

// Stores the version that `derive` builds from `parent`. If the parent is live, the result replaces it; if
// another version goes live first, `derive` runs again on that one, so no update is lost.
absl::Status PublishAsSuccessor(Registry& registry, const PublishOptions& options, const ModelRef& parent,
                                v1::TrainResponse& response,
                                const std::function<absl::StatusOr<TrainedModel>(const Version&)>& derive);

// FAILED_PRECONDITION if `target`, a numbered version, would break callers of the live version. Otherwise
// returns the live version's number, or 0.
absl::StatusOr<uint32_t> CheckPromotion(Registry& registry, const ModelRef& target);

// The live version, or null if there is none or it is damaged, which must not stand in the way of a new one.
absl::StatusOr<VersionHandle> LiveVersionOrNull(Registry& registry, std::string_view name);

}  // namespace scorenet
