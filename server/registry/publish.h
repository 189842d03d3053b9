#pragma once

#include "scorenet/v1/scorenet.pb.h"
#include "server/registry/registry.h"
#include "server/training/train.h"

namespace scorenet {

// Where a call's new version is to go.
struct PublishOptions {
  std::string name;
  std::string request_id;
  v1::Promotion promotion = v1::IF_COMPATIBLE;
  // Scores the call's validation rows with another model.
  std::function<absl::StatusOr<ScoredDataset>(const Model&)> score_validation;

  absl::Status Check() const;
};

// Fills in the answer of an earlier call with the same request id, if there was one.
absl::StatusOr<bool> AnswerRepeatedRequest(Registry& registry, const PublishOptions& options,
                                           v1::TrainResponse& response);

// Stores a version, and makes it live if the destination says so of the version that is live at that moment.
absl::Status PublishAsNew(Registry& registry, const PublishOptions& options, const TrainedModel& trained,
                          v1::TrainResponse& response);

// Stores what `derive` makes of the version that `parent` points to. If that is the live one, the result
// takes its place; and if another takes it first, `derive` runs again on that one, so no change is lost.
absl::Status PublishAsSuccessor(Registry& registry, const PublishOptions& options, const ModelRef& parent,
                                v1::TrainResponse& response,
                                const std::function<absl::StatusOr<TrainedModel>(const Version&)>& derive);

// FAILED_PRECONDITION if the version, which has a number, would break callers of the live one. Else the
// number of that one, or 0.
absl::StatusOr<uint32_t> CheckPromotion(Registry& registry, const ModelRef& target);

// The live version, or null if there is none or it is damaged, which must not stand in the way of a new one.
absl::StatusOr<VersionHandle> UsableLive(Registry& registry, std::string_view name);

}  // namespace scorenet
