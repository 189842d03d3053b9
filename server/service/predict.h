#pragma once

#include "inference/inference.pb.h"
#include "scorenet/v1/scorenet.pb.h"
#include "server/service/backend.h"

// The prediction calls, and the choice of the thread that runs each.
namespace scorenet::service {

// Where a prediction is to run.
struct Route {
  // Null if it is not in memory.
  VersionHandle version;
  // Null to run inline, when the work is too small to be worth a thread switch.
  ThreadPool* pool = nullptr;
  // With no version, what Reroute needs.
  std::string reference;
  size_t rows = 0;
  bool explains = false;
};

// None of these blocks.
Route RouteOf(Backend& backend, const v1::PredictRequest& request);
Route RouteOf(Backend& backend, const inference::ModelInferRequest& request);
Route RouteOf(Backend& backend, VersionHandle version, size_t rows, bool explains);

// Loads a route's version, and chooses its pool anew. It gives up once the database is known to be down.
absl::Status Reroute(Backend& backend, Route& route);

// Each decodes the rows, scores them and answers. Row numbers in errors are offset by `rows_before`.
absl::Status Predict(Backend& backend, const VersionHandle& version, const v1::PredictRequest& request,
                     v1::PredictResponse& response, uint64_t rows_before = 0);
absl::Status Predict(Backend& backend, const VersionHandle& version,
                     const inference::ModelInferRequest& request, inference::ModelInferResponse& response);

// ServerLive takes the prediction path but does no work, so benchmarks use it as their baseline.
inline Route RouteOf(Backend& /*backend*/, const inference::ServerLiveRequest& /*request*/) { return {}; }
inline absl::Status Predict(Backend& /*backend*/, const VersionHandle& /*version*/,
                            const inference::ServerLiveRequest& /*request*/,
                            inference::ServerLiveResponse& response) {
  response.set_live(true);
  return absl::OkStatus();
}

// The reference that the Open Inference Protocol's name and version stand for.
std::string ReferenceOf(const std::string& name, const std::string& version);

}  // namespace scorenet::service
