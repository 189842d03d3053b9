#pragma once

#include <future>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "scorenet/connection.h"
#include "scorenet/predictions.h"
#include "scorenet/rows.h"

namespace scorenet {

// What every call that makes a version takes.
struct VersionOptions {
  v1::Promotion promotion = v1::IF_COMPATIBLE;
  // Made up if it is empty. Give your own to make a repeat by another process safe as well.
  std::string request_id;
};

struct LearningOptions : VersionOptions {
  // Labelled rows that only measure the result. They must outlive the call.
  RowStream* validation = nullptr;
  // Called on the caller's thread, about twice a second.
  Connection::OnProgress on_progress;
  // Whether to also learn from the recorded decisions that have an outcome. The rows may then be none.
  bool recorded = false;
};

struct TrainOptions : LearningOptions {
  v1::Settings settings;
  // Settings that are not to be inherited from the live version, or "all".
  std::vector<std::string> reset;
  // Gives the next part of the word vectors each time.
  Connection::Source<v1::WordVectors> word_vectors;
  // A folder with a pre-trained BERT encoder, as Hugging Face publishes it. Its name is the default for
  // settings.encoder.
  std::string encoder_folder;
};

struct UpdateOptions : LearningOptions {
  v1::UpdateMode mode = v1::AUTOMATIC;
  // The field that holds the class, if it is not the one of training.
  std::string label;
  // Renames labels; one renamed to "" leaves its rows out.
  std::map<std::string, std::string> label_map;
};

struct PredictOptions {
  // Whether to give each row's contributions and reasons.
  bool explain = false;
  // A back-test is neither recorded nor counted as drift.
  bool back_test = false;
};

struct EvaluateOptions {
  // A field for whose values to give the measures separately.
  std::string group_by;
  // The field that holds the class, if it is not the one of training.
  std::string label;
  // A second version to measure on the same rows.
  std::string against;
  // As in UpdateOptions.
  std::map<std::string, std::string> label_map;
  // Whether to measure the recorded decisions. Give no rows then.
  bool recorded = false;
};

struct OutcomeOptions {
  // The fields that hold the id and the class, if they are not those of the recording and of training.
  std::string id_field;
  std::string label;
  // As in UpdateOptions.
  std::map<std::string, std::string> label_map;
};

struct DecisionQuery {
  std::optional<std::string> id;
  // Only this many closest calls that have no outcome.
  uint32_t uncertain = 0;
};

// Scorenet's calls. It is thread-safe and cheap to copy; copies share their connection. A `model` is NAME,
// NAME@3 or NAME@staging. Errors have gRPC's codes, and messages that say what to change.
class Client {
 public:
  explicit Client(const std::string& address, const ConnectionOptions& options = {})
      : connection_(MakeConnection(address, options)), max_attempts_(options.max_attempts) {}
  explicit Client(std::shared_ptr<Connection> connection, int max_attempts = 1)
      : connection_(std::move(connection)), max_attempts_(max_attempts) {}

  // A copy whose changes carry this note into the history.
  Client WithNote(std::string note) const;

  // Returns once the new version is stored.
  absl::StatusOr<v1::TrainResponse> Train(const std::string& name, const Rows& rows,
                                          const TrainOptions& options = {}) const;
  absl::StatusOr<v1::TrainResponse> Train(const std::string& name, RowStream& rows,
                                          const TrainOptions& options = {}) const;

  // Continues a version on newly labelled rows, without the old ones.
  absl::StatusOr<v1::TrainResponse> Update(const std::string& model, const Rows& rows,
                                           const UpdateOptions& options = {}) const;
  absl::StatusOr<v1::TrainResponse> Update(const std::string& model, RowStream& rows,
                                           const UpdateOptions& options = {}) const;

  // One version scores all the rows, however many they are.
  absl::StatusOr<Predictions> Predict(const std::string& model, const Rows& rows,
                                      PredictOptions options = {}) const;
  std::future<absl::StatusOr<Predictions>> PredictAsync(const std::string& model, Rows rows,
                                                        PredictOptions options = {}) const;
  // Hands each message's scores to `sink`, on the caller's thread. It retries only before the first.
  absl::Status Predict(const std::string& model, RowStream& rows,
                       const std::function<absl::Status(const Predictions&)>& sink,
                       PredictOptions options = {}) const;

  absl::StatusOr<v1::EvaluateResponse> Evaluate(const std::string& model, const Rows& rows,
                                                const EvaluateOptions& options = {}) const;
  absl::StatusOr<v1::EvaluateResponse> Evaluate(const std::string& model, RowStream& rows,
                                                const EvaluateOptions& options = {}) const;

  absl::StatusOr<std::vector<v1::ModelSummary>> ListModels() const;
  absl::StatusOr<std::vector<v1::VersionInfo>> ListVersions(const std::string& name) const;
  absl::StatusOr<v1::VersionInfo> GetModel(const std::string& model) const;

  // A promotion or a rollback. With `expected_version`, only if the alias points to that one now. A version
  // that would break callers of the live one needs `force`.
  absl::StatusOr<v1::SetAliasResponse> SetAlias(const std::string& model, const std::string& alias = "live",
                                                std::optional<uint32_t> expected_version = {},
                                                bool force = false) const;
  absl::StatusOr<v1::TrainResponse> SetThreshold(v1::SetThresholdRequest request) const;

  absl::StatusOr<v1::Drift> GetDrift(const std::string& model, uint32_t hours = 24) const;

  // A version as the bytes of a file, which any server can import.
  absl::StatusOr<std::string> Export(const std::string& model) const;
  absl::StatusOr<v1::TrainResponse> Import(const std::string& name, std::string_view bytes,
                                           const VersionOptions& options = {}) const;

  // NAME is the whole model, and NAME@3 one version. One that has recorded decisions needs `force`.
  absl::Status Delete(const std::string& model, bool force = false) const;
  // NAME@staging. The version stays.
  absl::Status DeleteAlias(const std::string& model) const;
  // Deletes all versions but the newest `keep` and those that have an alias or decisions.
  absl::StatusOr<v1::PruneVersionsResponse> Prune(const std::string& name, uint32_t keep = 10) const;

  // Gives a consistent copy of all that the server stores to `sink`, piece by piece. It is whole only if this
  // succeeds.
  absl::Status Backup(const std::function<absl::Status(std::string_view)>& sink) const;

  // Newest first.
  absl::StatusOr<std::vector<v1::Change>> ListHistory(const std::string& name) const;
  absl::StatusOr<v1::Policy> GetPolicy(const std::string& name) const;
  absl::StatusOr<v1::Policy> SetRecording(v1::SetRecordingRequest request) const;
  absl::StatusOr<v1::Policy> SetSplit(v1::SetSplitRequest request) const;
  // Hands each to `sink`, on the caller's thread. A plain name means those of every version.
  absl::Status ListDecisions(const std::string& model, const DecisionQuery& query,
                             const std::function<absl::Status(const v1::Decision&)>& sink) const;
  // Each row is a record with an id and a label.
  absl::StatusOr<v1::AddOutcomesResponse> AddOutcomes(const std::string& name, const Rows& rows,
                                                      const OutcomeOptions& options = {}) const;
  absl::StatusOr<v1::AddOutcomesResponse> AddOutcomes(const std::string& name, RowStream& rows,
                                                      const OutcomeOptions& options = {}) const;
  absl::StatusOr<v1::ForgetResponse> Forget(const std::string& name, const std::string& id) const;

 private:
  std::shared_ptr<Connection> connection_;
  int max_attempts_;
  std::string note_;
};

}  // namespace scorenet
