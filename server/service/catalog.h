#pragma once

#include "scorenet/v1/scorenet.pb.h"
#include "server/service/call.h"

// The short unary calls that list, describe and change models.
namespace scorenet::service {

absl::Status ListModels(Call& call, const v1::ListModelsRequest& request, v1::ListModelsResponse& response);
absl::Status GetModel(Call& call, const v1::GetModelRequest& request, v1::VersionInfo& response);
absl::Status ListVersions(Call& call, const v1::ListVersionsRequest& request,
                          v1::ListVersionsResponse& response);
absl::Status ListHistory(Call& call, const v1::ListHistoryRequest& request,
                         v1::ListHistoryResponse& response);
absl::Status SetAlias(Call& call, const v1::SetAliasRequest& request, v1::SetAliasResponse& response);
absl::Status DeleteAlias(Call& call, const v1::DeleteAliasRequest& request, v1::DeleteResponse& response);
absl::Status SetThreshold(Call& call, const v1::SetThresholdRequest& request, v1::TrainResponse& response);
absl::Status GetDrift(Call& call, const v1::GetDriftRequest& request, v1::Drift& response);
absl::Status DeleteModel(Call& call, const v1::DeleteModelRequest& request, v1::DeleteResponse& response);
absl::Status DeleteVersion(Call& call, const v1::DeleteVersionRequest& request, v1::DeleteResponse& response);
absl::Status PruneVersions(Call& call, const v1::PruneVersionsRequest& request,
                           v1::PruneVersionsResponse& response);

}  // namespace scorenet::service
