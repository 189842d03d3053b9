#pragma once

#include "scorenet/v1/scorenet.pb.h"
#include "server/model/model.h"

// Writes scores into a PredictResponse.
namespace scorenet {

// Fills in the answer from the scores that a version gave the request's table.
absl::Status WritePredictions(const v1::PredictRequest& request, const Model& model, const Table& table,
                              const Scores& scores, v1::PredictResponse& response);

// The error for an answer that is over the limit.
absl::Status AnswerTooLarge();

// Adds each row's explanation and its top reason codes.
absl::Status AddExplanations(const Model& model, const Table& table, const Scores& scores,
                             v1::PredictResponse& response);

}  // namespace scorenet
