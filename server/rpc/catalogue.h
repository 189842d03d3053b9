#pragma once

#include "scorenet/v1/scorenet.pb.h"
#include "server/registry/registry.h"

// The short unary calls that list, describe and change models.
namespace scorenet {

absl::Status Handle(Registry& registry, const v1::ListModelsRequest& request,
                    v1::ListModelsResponse& response);
absl::Status Handle(Registry& registry, const v1::GetModelRequest& request, v1::VersionInfo& response);
absl::Status Handle(Registry& registry, const v1::ListVersionsRequest& request,
                    v1::ListVersionsResponse& response);
absl::Status Handle(Registry& registry, const v1::SetAliasRequest& request, v1::SetAliasResponse& response);
absl::Status Handle(Registry& registry, const v1::DeleteAliasRequest& request, v1::DeleteResponse& response);
absl::Status Handle(Registry& registry, const v1::SetThresholdRequest& request, v1::TrainResponse& response);
absl::Status Handle(Registry& registry, const v1::GetDriftRequest& request, v1::Drift& response);
absl::Status Handle(Registry& registry, const v1::DeleteModelRequest& request, v1::DeleteResponse& response);
absl::Status Handle(Registry& registry, const v1::DeleteVersionRequest& request,
                    v1::DeleteResponse& response);

}  // namespace scorenet
