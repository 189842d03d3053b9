#pragma once

#include "server/service/route.h"

// The prediction calls.
namespace scorenet::service {

// Each decodes the rows, scores them and answers. If it adds to `decisions`, the response may be sent only
// once the recorder has stored them. Row numbers in errors are offset by `rows_before`.
absl::Status Predict(Backend& backend, const Route& route, const v1::PredictRequest& request,
                     v1::PredictResponse& response, PendingDecisions& decisions, uint64_t rows_before = 0);
absl::Status Predict(Backend& backend, const Route& route, const inference::ModelInferRequest& request,
                     inference::ModelInferResponse& response, PendingDecisions& decisions);

inline absl::Status Predict(Backend& /*backend*/, const Route& /*route*/,
                            const inference::ServerLiveRequest& /*request*/,
                            inference::ServerLiveResponse& response, PendingDecisions& /*decisions*/) {
  response.set_live(true);
  return absl::OkStatus();
}

}  // namespace scorenet::service
