#pragma once

#include "scorenet/v1/scorenet.pb.h"
#include "server/rpc/scoring.h"

namespace scorenet {

// Scores a request with the version that `scoring` has chosen. Errors number its rows after `rows_before`.
absl::Status AnswerPredict(const Scoring& scoring, const v1::PredictRequest& request, uint64_t rows_before,
                           v1::PredictResponse& response);

// The handler of a unary Predict.
class PredictCall {
 public:
  static constexpr Method kMethod = MethodNamed("Predict");
  using Request = v1::PredictRequest;
  using Response = v1::PredictResponse;

  explicit PredictCall(Backend& backend) : scoring_(backend) {}

  Workers* Prepare(const Request& request);
  absl::Status Run(const Request& request, Response& response);

 private:
  Scoring scoring_;
};

}  // namespace scorenet
