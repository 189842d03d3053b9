#pragma once

#include "inference/inference.pb.h"
#include "server/rpc/scoring.h"

namespace scorenet {

// The reference that the protocol's name and version stand for.
std::string ReferenceOf(const std::string& name, const std::string& version);

// One ModelInfer.
class InferCall {
 public:
  static constexpr Method kMethod = MethodNamed("ModelInfer");
  using Request = inference::ModelInferRequest;
  using Response = inference::ModelInferResponse;

  explicit InferCall(Backend& backend) : scoring_(backend) {}

  Workers* Prepare(const Request& request);
  absl::Status Run(const Request& request, Response& response);

 private:
  Scoring scoring_;
};

// One ServerLive. It goes the way of a prediction and does nothing, so benchmarks compare with it.
class LiveCall {
 public:
  static constexpr Method kMethod = MethodNamed("ServerLive");
  using Request = inference::ServerLiveRequest;
  using Response = inference::ServerLiveResponse;

  explicit LiveCall(Backend& /*backend*/) {}

  static Workers* Prepare(const Request& /*request*/) { return nullptr; }
  static absl::Status Run(const Request& /*request*/, Response& response) {
    response.set_live(true);
    return absl::OkStatus();
  }
};

}  // namespace scorenet
