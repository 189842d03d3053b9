#pragma once

#include "scorenet/v1/scorenet.pb.h"
#include "server/model/reason_codes.h"

// Writes scores into a PredictResponse.
namespace scorenet {

// Fills in the answer from the scores that a version gave the table.
absl::Status WritePredictions(const Model& model, const ReasonCodes& codes, bool numbers_labels,
                              const Table& table, const Scores& scores, v1::PredictResponse& response);

// The error for an answer that is over the limit.
absl::Status AnswerTooLarge();

// Adds each row's explanation and its top reason codes.
absl::Status AddExplanations(const Model& model, const ReasonCodes& codes, const Table& table,
                             const Scores& scores, v1::PredictResponse& response);

}  // namespace scorenet
