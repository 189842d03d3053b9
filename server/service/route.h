#pragma once

#include "inference/inference.pb.h"
#include "scorenet/v1/scorenet.pb.h"
#include "server/service/backend.h"

// Chooses the versions that answer a prediction, and the thread that runs it.
namespace scorenet::service {

struct Route {
  // What the request asks.
  struct Work {
    size_t rows = 0;
    bool explains = false;
    bool is_back_test = false;
  };

  // Null if it, or the challenger, is not in memory.
  VersionHandle version;
  // Null to run inline, when the work is too small to be worth a thread switch.
  ThreadPool* pool = nullptr;
  Work work;
  // Null unless the model records or has a split.
  PolicyHandle policy;
  // Whether the request asked for the live version, and so may meet a challenger.
  bool follows_live = false;
  // Null unless it has a share, which is in millionths.
  VersionHandle challenger;
  uint32_t share = 0;
  // If it records, the decisions' time. It is taken here so that a stream's decisions keep the order of its
  // rows.
  int64_t time = 0;
  // With no version, what Reroute needs.
  std::string reference;

  bool records() const { return policy != nullptr && policy->records && !work.is_back_test; }
};

// None of these blocks.
Route RouteOf(Backend& backend, const v1::PredictRequest& request);
Route RouteOf(Backend& backend, const inference::ModelInferRequest& request);
// For a stream's next request, which keeps the version of the one before, and its challenger while the split
// lasts.
Route RouteAfter(Backend& backend, Route route, const v1::PredictRequest& request);
// ServerLive takes the prediction path but does no work, so benchmarks use it as their baseline.
inline Route RouteOf(Backend& /*backend*/, const inference::ServerLiveRequest& /*request*/) { return {}; }

// Loads a route's versions, and chooses its pool anew. It gives up once the database is known to be down.
absl::Status Reroute(Backend& backend, Route& route);

// Null if the work is too small for one.
ThreadPool* PoolFor(Backend& backend, const Version& version, size_t rows, bool explains);

// The reference that the Open Inference Protocol's name and version stand for.
std::string ReferenceOf(const std::string& name, const std::string& version);

}  // namespace scorenet::service
