#pragma once

#include "scorenet/v1/scorenet.pb.h"
#include "server/rpc/scoring.h"

namespace scorenet {

// One Predict, or the requests of one PredictStream.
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
  uint64_t rows_before_ = 0;
};

}  // namespace scorenet
