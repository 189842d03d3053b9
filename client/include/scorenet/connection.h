#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "scorenet/v1/scorenet.pb.h"

namespace scorenet {

struct ConnectionOptions {
  // Sent as a bearer token.
  std::string token;
  // By default TLS is used off loopback, and wherever a certificate is given below.
  std::optional<bool> tls;
  // PEM text, not paths: the authority to trust in place of the system's, and this client's own identity.
  std::string ca_certificate;
  std::string certificate;
  std::string private_key;
  // The name on the server's certificate, if the address has another.
  std::string server_name;

  // The deadline of a unary call, with all its retries.
  std::chrono::milliseconds timeout = std::chrono::seconds(30);
  // That of a training or another stream. By default there is none; a dead server is found by pings.
  std::optional<std::chrono::milliseconds> stream_timeout;
  // For calls that are safe to repeat, when the server cannot be reached. From 1 to 5.
  int max_attempts = 5;
};

// The calls of scorenet.v1.Scorenet, message by message. To mock a server, override those that a test makes.
// Thread-safe.
class Connection {
 public:
  // Fills in an empty message, or returns false at the end. It is called on another thread than the caller's.
  template <typename Message>
  using Source = std::function<absl::StatusOr<bool>(Message&)>;
  // An error from either cancels the call, and is what the call returns.
  template <typename Message>
  using Sink = std::function<absl::Status(Message&)>;
  using OnProgress = std::function<void(const v1::Progress&)>;
  using OnPredicted = std::function<void(absl::StatusOr<v1::PredictResponse>)>;

  virtual ~Connection() = default;

  virtual absl::StatusOr<v1::TrainResponse> Train(const Source<v1::TrainRequest>& /*requests*/,
                                                  const OnProgress& /*on_progress*/) {
    return absl::UnimplementedError("Train");
  }
  virtual absl::StatusOr<v1::TrainResponse> Update(const Source<v1::UpdateRequest>& /*requests*/,
                                                   const OnProgress& /*on_progress*/) {
    return absl::UnimplementedError("Update");
  }
  virtual absl::StatusOr<v1::PredictResponse> Predict(const v1::PredictRequest& /*request*/) {
    return absl::UnimplementedError("Predict");
  }
  // The request is copied. `done` runs on one of gRPC's threads, and must not block.
  virtual void PredictAsync(const v1::PredictRequest& request, const OnPredicted& done) {
    done(Predict(request));
  }
  virtual absl::Status PredictStream(const Source<v1::PredictRequest>& /*requests*/,
                                     const Sink<v1::PredictResponse>& /*responses*/) {
    return absl::UnimplementedError("PredictStream");
  }
  virtual absl::StatusOr<v1::EvaluateResponse> Evaluate(const Source<v1::EvaluateRequest>& /*requests*/) {
    return absl::UnimplementedError("Evaluate");
  }
  virtual absl::StatusOr<v1::ListModelsResponse> ListModels(const v1::ListModelsRequest& /*request*/) {
    return absl::UnimplementedError("ListModels");
  }
  virtual absl::StatusOr<v1::VersionInfo> GetModel(const v1::GetModelRequest& /*request*/) {
    return absl::UnimplementedError("GetModel");
  }
  virtual absl::StatusOr<v1::ListVersionsResponse> ListVersions(const v1::ListVersionsRequest& /*request*/) {
    return absl::UnimplementedError("ListVersions");
  }
  virtual absl::StatusOr<v1::SetAliasResponse> SetAlias(const v1::SetAliasRequest& /*request*/) {
    return absl::UnimplementedError("SetAlias");
  }
  virtual absl::Status DeleteAlias(const v1::DeleteAliasRequest& /*request*/) {
    return absl::UnimplementedError("DeleteAlias");
  }
  virtual absl::StatusOr<v1::TrainResponse> SetThreshold(const v1::SetThresholdRequest& /*request*/) {
    return absl::UnimplementedError("SetThreshold");
  }
  virtual absl::StatusOr<v1::Drift> GetDrift(const v1::GetDriftRequest& /*request*/) {
    return absl::UnimplementedError("GetDrift");
  }
  virtual absl::Status ExportModel(const v1::ExportModelRequest& /*request*/,
                                   const Sink<v1::ModelBytes>& /*pieces*/) {
    return absl::UnimplementedError("ExportModel");
  }
  virtual absl::StatusOr<v1::TrainResponse> ImportModel(const Source<v1::ImportModelRequest>& /*requests*/) {
    return absl::UnimplementedError("ImportModel");
  }
  virtual absl::Status DeleteModel(const v1::DeleteModelRequest& /*request*/) {
    return absl::UnimplementedError("DeleteModel");
  }
  virtual absl::Status DeleteVersion(const v1::DeleteVersionRequest& /*request*/) {
    return absl::UnimplementedError("DeleteVersion");
  }
  virtual absl::StatusOr<v1::PruneVersionsResponse> PruneVersions(
      const v1::PruneVersionsRequest& /*request*/) {
    return absl::UnimplementedError("PruneVersions");
  }
  virtual absl::Status Backup(const Sink<v1::ModelBytes>& /*pieces*/) {
    return absl::UnimplementedError("Backup");
  }
  virtual absl::StatusOr<v1::ListHistoryResponse> ListHistory(const v1::ListHistoryRequest& /*request*/) {
    return absl::UnimplementedError("ListHistory");
  }
  virtual absl::StatusOr<v1::Policy> GetPolicy(const v1::GetPolicyRequest& /*request*/) {
    return absl::UnimplementedError("GetPolicy");
  }
  virtual absl::StatusOr<v1::Policy> SetRecording(const v1::SetRecordingRequest& /*request*/) {
    return absl::UnimplementedError("SetRecording");
  }
  virtual absl::StatusOr<v1::Policy> SetSplit(const v1::SetSplitRequest& /*request*/) {
    return absl::UnimplementedError("SetSplit");
  }
  virtual absl::StatusOr<v1::ForgetResponse> Forget(const v1::ForgetRequest& /*request*/) {
    return absl::UnimplementedError("Forget");
  }
  virtual absl::Status ListDecisions(const v1::ListDecisionsRequest& /*request*/,
                                     const Sink<v1::Decisions>& /*pages*/) {
    return absl::UnimplementedError("ListDecisions");
  }
  virtual absl::StatusOr<v1::AddOutcomesResponse> AddOutcomes(
      const Source<v1::AddOutcomesRequest>& /*requests*/) {
    return absl::UnimplementedError("AddOutcomes");
  }
};

// `address` is HOST:PORT, or several IP:PORT with commas between them. Calls are balanced over all the
// addresses that it stands for. Nothing is sent until the first call.
std::shared_ptr<Connection> MakeConnection(const std::string& address, const ConnectionOptions& options = {});

}  // namespace scorenet
