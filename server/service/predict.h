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
};

// None of these blocks.
Route RouteOf(Backend& backend, const v1::PredictRequest& request);
Route RouteOf(Backend& backend, const inference::ModelInferRequest& request);
Route RouteOf(Backend& backend, VersionHandle version, size_t rows, bool explains);

// For a version that is not in memory. It gives up once the database is known to be down.
absl::StatusOr<VersionHandle> Load(Backend& backend, const std::string& reference);

// Each resolves the request's model unless `version` is given, decodes the rows, scores them and answers. Row
// numbers in errors are offset by `rows_before`.
absl::Status Predict(Backend& backend, VersionHandle version, const v1::PredictRequest& request,
                     v1::PredictResponse& response, uint64_t rows_before = 0);
absl::Status Predict(Backend& backend, VersionHandle version, const inference::ModelInferRequest& request,
                     inference::ModelInferResponse& response);

// The reference that the Open Inference Protocol's name and version stand for.
std::string ReferenceOf(const std::string& name, const std::string& version);

}  // namespace scorenet::service
