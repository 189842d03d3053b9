#pragma once

#include "server/service/jobs.h"

// The calls that read, label and erase recorded decisions.
namespace scorenet::service {

// `write` returns false once the caller has gone.
absl::Status ListDecisions(Call& call, const v1::ListDecisionsRequest& request,
                           const std::function<bool(const v1::Decisions&)>& write);
absl::Status AddOutcomes(Call& call, const RequestStream<v1::AddOutcomesRequest>& requests,
                         v1::AddOutcomesResponse& response);
absl::Status Forget(Call& call, const v1::ForgetRequest& request, v1::ForgetResponse& response);

// The decisions that a reference stands for: with a plain name, those of every version. It is a view into the
// reference.
absl::StatusOr<DecisionFilter> DecisionsOf(Registry& registry, const std::string& reference);

}  // namespace scorenet::service
