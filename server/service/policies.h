#pragma once

#include "scorenet/v1/decisions.pb.h"
#include "server/service/call.h"

// The calls that say whether a model records its decisions, and which challenger it has.
namespace scorenet::service {

absl::Status GetPolicy(Call& call, const v1::GetPolicyRequest& request, v1::Policy& response);
absl::Status SetRecording(Call& call, const v1::SetRecordingRequest& request, v1::Policy& response);
absl::Status SetSplit(Call& call, const v1::SetSplitRequest& request, v1::Policy& response);

}  // namespace scorenet::service
