#pragma once

#include <future>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "scorenet/connection.h"
#include "scorenet/predictions.h"
#include "scorenet/rows.h"

namespace scorenet {

// What the pointers here lead to must outlive the call.
struct TrainOptions {
  v1::Settings settings;
  // Settings that are not to be inherited from the live version, or "all".
  std::vector<std::string> reset;
  v1::Promotion promotion = v1::IF_COMPATIBLE;
  // Labelled rows that only measure the result.
  RowStream* validation = nullptr;
  // Gives the next part of the word vectors each time.
  Connection::Source<v1::WordVectors> word_vectors;
  // Made up if it is empty. Give your own to make a repeat by another process safe as well.
  std::string request_id;
  // Called on the caller's thread, about twice a second.
  Connection::OnProgress on_progress;
};

struct EvaluateOptions {
  // A field for whose values to give the measures separately.
  std::string group_by;
  // The field that holds the class, if it is not the one of training.
  std::string label;
};

// Scorenet's calls. It is thread-safe and cheap to copy; copies share their connection. A `model` is NAME,
// NAME@3 or NAME@staging. Errors have gRPC's codes, and messages that say what to change.
class Client {
 public:
  explicit Client(const std::string& address, const ConnectionOptions& options = {})
      : connection_(MakeConnection(address, options)), max_attempts_(options.max_attempts) {}
  explicit Client(std::shared_ptr<Connection> connection, int max_attempts = 1)
      : connection_(std::move(connection)), max_attempts_(max_attempts) {}

  // Returns once the new version is stored.
  absl::StatusOr<v1::TrainResponse> Train(const std::string& name, const Rows& rows,
                                          const TrainOptions& options = {}) const;
  absl::StatusOr<v1::TrainResponse> Train(const std::string& name, RowStream& rows,
                                          const TrainOptions& options = {}) const;

  // One version scores all the rows, however many they are.
  absl::StatusOr<Predictions> Predict(const std::string& model, const Rows& rows) const;
  std::future<absl::StatusOr<Predictions>> PredictAsync(const std::string& model, Rows rows) const;
  // Hands each message's scores to `sink`, on the caller's thread. It retries only before the first.
  absl::Status Predict(const std::string& model, RowStream& rows,
                       const std::function<absl::Status(const Predictions&)>& sink) const;

  absl::StatusOr<v1::EvaluateResponse> Evaluate(const std::string& model, const Rows& rows,
                                                const EvaluateOptions& options = {}) const;
  absl::StatusOr<v1::EvaluateResponse> Evaluate(const std::string& model, RowStream& rows,
                                                const EvaluateOptions& options = {}) const;

  absl::StatusOr<std::vector<v1::ModelSummary>> ListModels() const;
  absl::StatusOr<std::vector<v1::VersionInfo>> ListVersions(const std::string& name) const;
  absl::StatusOr<v1::VersionInfo> GetModel(const std::string& model) const;

  // A promotion or a rollback. With `expected_version`, only if the alias points to that one now.
  absl::StatusOr<v1::SetAliasResponse> SetAlias(const std::string& model, const std::string& alias = "live",
                                                std::optional<uint32_t> expected_version = {}) const;
  absl::StatusOr<v1::TrainResponse> SetThreshold(v1::SetThresholdRequest request) const;

  // NAME is the whole model, and NAME@3 one version.
  absl::Status Delete(const std::string& model) const;
  // NAME@staging. The version stays.
  absl::Status DeleteAlias(const std::string& model) const;

 private:
  std::shared_ptr<Connection> connection_;
  int max_attempts_;
};

}  // namespace scorenet
