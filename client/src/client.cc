#include "scorenet/client.h"

#include "absl/random/random.h"
#include "absl/strings/str_cat.h"
#include "calls.h"
#include "encoder_folder.h"

namespace scorenet {
namespace {

std::string OrNewId(const std::string& request_id) {
  if (!request_id.empty()) return request_id;
  absl::BitGen random;
  return absl::StrCat(absl::Hex(absl::Uniform<uint64_t>(random)), "-",
                      absl::Hex(absl::Uniform<uint64_t>(random)));
}

// The requests of each source in turn.
template <typename Request>
Connection::Source<Request> Chain(std::vector<Connection::Source<Request>> sources) {
  return [sources = std::move(sources), next = size_t{0}](Request& request) mutable -> absl::StatusOr<bool> {
    for (; next < sources.size(); ++next) {
      absl::StatusOr<bool> more = sources[next](request);
      if (!more.ok() || *more) return more;
    }
    return false;
  };
}

template <typename Request>
Request FirstRequest(const std::string& model, const VersionOptions& options, const std::string& note) {
  auto request = WithNoteIn(About<Request>(model), note);
  request.set_promotion(options.promotion);
  request.set_request_id(OrNewId(options.request_id));
  return request;
}

template <typename Request>
Connection::Source<Request> LearningRequests(const Request& first, RowStream& rows, RowStream* validation) {
  const auto more = [validation](Request& request) {
    return validation != nullptr ? validation->Next(*request.mutable_validation()) : false;
  };
  return Chain<Request>({RowRequests(first, rows), more});
}

bool RewindBoth(RowStream& rows, RowStream* validation) {
  return rows.Rewind() && (validation == nullptr || validation->Rewind());
}

Connection::Source<v1::PredictRequest> PredictRequests(const std::string& model, RowStream& rows,
                                                       PredictOptions options) {
  return
      [source = RowRequests(About<v1::PredictRequest>(model), rows), options](v1::PredictRequest& request) {
        absl::StatusOr<bool> more = source(request);
        request.set_explain(options.explain);
        request.set_back_test(options.back_test);
        request.set_numbered_labels(true);
        return more;
      };
}

// A request that borrows the rows' only message, as copying it would cost as much as sending it.
class UnaryRequest {
 public:
  UnaryRequest(const std::string& model, const Rows& rows, PredictOptions options)
      : request_(About<v1::PredictRequest>(model)) {
    request_.set_explain(options.explain);
    request_.set_back_test(options.back_test);
    if (!rows.messages().empty())
      request_.unsafe_arena_set_allocated_rows(const_cast<v1::Rows*>(rows.messages().data()));
  }
  ~UnaryRequest() { static_cast<void>(request_.unsafe_arena_release_rows()); }
  UnaryRequest(const UnaryRequest&) = delete;
  UnaryRequest& operator=(const UnaryRequest&) = delete;

  const v1::PredictRequest& operator*() const { return request_; }

 private:
  v1::PredictRequest request_;
};

absl::StatusOr<Predictions> ToPredictions(absl::StatusOr<v1::PredictResponse> response) {
  if (!response.ok()) return response.status();
  return Predictions(*std::move(response));
}

}  // namespace

Client Client::WithNote(std::string note) const {
  Client noted = *this;
  noted.note_ = std::move(note);
  return noted;
}

absl::StatusOr<v1::TrainResponse> Client::Train(const std::string& name, const Rows& rows,
                                                const TrainOptions& options) const {
  RowsInMemory stream(rows);
  return Train(name, stream, options);
}

absl::StatusOr<v1::TrainResponse> Client::Train(const std::string& name, RowStream& rows,
                                                const TrainOptions& options) const {
  auto first = FirstRequest<v1::TrainRequest>(name, options, note_);
  first.set_recorded(options.recorded);
  *first.mutable_settings() = options.settings;
  if (!options.encoder_folder.empty() && options.settings.encoder().empty())
    first.mutable_settings()->set_encoder(NameOfFolder(options.encoder_folder));
  first.mutable_reset()->Add(options.reset.begin(), options.reset.end());
  bool has_read_word_vectors = false;
  const auto word_vectors = [&](v1::TrainRequest& request) {
    has_read_word_vectors = options.word_vectors != nullptr;
    return has_read_word_vectors ? options.word_vectors(*request.mutable_word_vectors()) : false;
  };
  const auto attempt = [&] {
    return connection_->Train(
        Chain<v1::TrainRequest>({LearningRequests(first, rows, options.validation), word_vectors,
                                 EncoderRequests(options.encoder_folder)}),
        options.on_progress);
  };
  return Retry(max_attempts_, attempt,
               [&] { return !has_read_word_vectors && RewindBoth(rows, options.validation); });
}

absl::StatusOr<v1::TrainResponse> Client::Update(const std::string& model, const Rows& rows,
                                                 const UpdateOptions& options) const {
  RowsInMemory stream(rows);
  return Update(model, stream, options);
}

absl::StatusOr<v1::TrainResponse> Client::Update(const std::string& model, RowStream& rows,
                                                 const UpdateOptions& options) const {
  auto first = FirstRequest<v1::UpdateRequest>(model, options, note_);
  first.set_recorded(options.recorded);
  first.set_mode(options.mode);
  first.mutable_label_map()->insert(options.label_map.begin(), options.label_map.end());
  first.set_label(options.label);
  const auto attempt = [&] {
    return connection_->Update(LearningRequests(first, rows, options.validation), options.on_progress);
  };
  return Retry(max_attempts_, attempt, [&] { return RewindBoth(rows, options.validation); });
}

absl::StatusOr<Predictions> Client::Predict(const std::string& model, const Rows& rows,
                                            PredictOptions options) const {
  if (rows.messages().size() <= 1)
    return ToPredictions(connection_->Predict(*UnaryRequest(model, rows, options)));
  RowsInMemory stream(rows);
  const auto attempt = [&]() -> absl::StatusOr<Predictions> {
    Predictions all;
    const absl::Status status = connection_->PredictStream(PredictRequests(model, stream, options),
                                                           [&all](v1::PredictResponse& response) {
                                                             all.Append(response);
                                                             return absl::OkStatus();
                                                           });
    if (!status.ok()) return status;
    return all;
  };
  return Retry(max_attempts_, attempt, [&] { return stream.Rewind(); });
}

std::future<absl::StatusOr<Predictions>> Client::PredictAsync(const std::string& model, Rows rows,
                                                              PredictOptions options) const {
  if (rows.messages().size() > 1) {
    return std::async(std::launch::async, [client = *this, model, rows = std::move(rows), options] {
      return client.Predict(model, rows, options);
    });
  }
  const auto promise = std::make_shared<std::promise<absl::StatusOr<Predictions>>>();
  auto future = promise->get_future();
  connection_->PredictAsync(*UnaryRequest(model, rows, options),
                            [promise](absl::StatusOr<v1::PredictResponse> response) {
                              promise->set_value(ToPredictions(std::move(response)));
                            });
  return future;
}

absl::Status Client::Predict(const std::string& model, RowStream& rows,
                             const std::function<absl::Status(const Predictions&)>& sink,
                             PredictOptions options) const {
  bool has_answered = false;
  const auto take = [&](v1::PredictResponse& response) {
    has_answered = true;
    return sink(Predictions(std::move(response)));
  };
  return Retry(
      max_attempts_, [&] { return connection_->PredictStream(PredictRequests(model, rows, options), take); },
      [&] { return !has_answered && rows.Rewind(); });
}

absl::StatusOr<v1::EvaluateResponse> Client::Evaluate(const std::string& model, const Rows& rows,
                                                      const EvaluateOptions& options) const {
  RowsInMemory stream(rows);
  return Evaluate(model, stream, options);
}

absl::StatusOr<v1::EvaluateResponse> Client::Evaluate(const std::string& model, RowStream& rows,
                                                      const EvaluateOptions& options) const {
  auto first = About<v1::EvaluateRequest>(model);
  first.set_group_by(options.group_by);
  first.set_recorded(options.recorded);
  first.set_against(options.against);
  first.mutable_label_map()->insert(options.label_map.begin(), options.label_map.end());
  first.set_label(options.label);
  return Retry(
      max_attempts_, [&] { return connection_->Evaluate(RowRequests(first, rows)); },
      [&] { return rows.Rewind(); });
}

absl::StatusOr<std::vector<v1::ModelSummary>> Client::ListModels() const {
  return AllPages(*connection_, &Connection::ListModels, v1::ListModelsRequest(),
                  &v1::ListModelsResponse::models);
}

absl::StatusOr<std::vector<v1::VersionInfo>> Client::ListVersions(const std::string& name) const {
  return AllPages(*connection_, &Connection::ListVersions, About<v1::ListVersionsRequest>(name),
                  &v1::ListVersionsResponse::versions);
}

absl::StatusOr<v1::VersionInfo> Client::GetModel(const std::string& model) const {
  return connection_->GetModel(About<v1::GetModelRequest>(model));
}

absl::StatusOr<v1::SetAliasResponse> Client::SetAlias(const std::string& model, const std::string& alias,
                                                      std::optional<uint32_t> expected_version,
                                                      bool force) const {
  auto request = About<v1::SetAliasRequest>(model);
  request.set_alias(alias);
  request.set_force(force);
  if (expected_version) request.set_expected_version(*expected_version);
  return connection_->SetAlias(WithNoteIn(request, note_));
}

absl::StatusOr<v1::TrainResponse> Client::SetThreshold(v1::SetThresholdRequest request) const {
  request.set_request_id(OrNewId(request.request_id()));
  return connection_->SetThreshold(WithNoteIn(request, note_));
}

absl::StatusOr<v1::Drift> Client::GetDrift(const std::string& model, uint32_t hours) const {
  auto request = About<v1::GetDriftRequest>(model);
  request.set_hours(hours);
  return connection_->GetDrift(request);
}

absl::StatusOr<std::string> Client::Export(const std::string& model) const {
  const auto attempt = [&]() -> absl::StatusOr<std::string> {
    std::string bytes;
    const absl::Status status =
        connection_->ExportModel(About<v1::ExportModelRequest>(model), [&bytes](v1::ModelBytes& piece) {
          bytes += piece.data();
          return absl::OkStatus();
        });
    if (!status.ok()) return status;
    return bytes;
  };
  return Retry(max_attempts_, attempt, [] { return true; });
}

absl::StatusOr<v1::TrainResponse> Client::Import(const std::string& name, std::string_view bytes,
                                                 const VersionOptions& options) const {
  const auto first = FirstRequest<v1::ImportModelRequest>(name, options, note_);
  const auto pieces = [&first, bytes, sent = size_t{0}](v1::ImportModelRequest& request) mutable {
    if (sent > bytes.size()) return false;
    request = first;
    request.set_data(std::string(bytes.substr(sent, RowStream::kMessageBytes)));
    sent += RowStream::kMessageBytes;
    return true;
  };
  return Retry(max_attempts_, [&] { return connection_->ImportModel(pieces); }, [] { return true; });
}

absl::Status Client::Delete(const std::string& model, bool force) const {
  const auto filled = [&](auto request) {
    request.set_model(model);
    request.set_force(force);
    return WithNoteIn(request, note_);
  };
  return model.contains('@') ? connection_->DeleteVersion(filled(v1::DeleteVersionRequest()))
                             : connection_->DeleteModel(filled(v1::DeleteModelRequest()));
}

absl::StatusOr<v1::PruneVersionsResponse> Client::Prune(const std::string& name, uint32_t keep) const {
  auto request = About<v1::PruneVersionsRequest>(name);
  request.set_keep(keep);
  return connection_->PruneVersions(WithNoteIn(request, note_));
}

absl::Status Client::Backup(const std::function<absl::Status(std::string_view)>& sink) const {
  bool has_begun = false;
  const auto take = [&](v1::ModelBytes& piece) {
    has_begun = true;
    return sink(piece.data());
  };
  return Retry(max_attempts_, [&] { return connection_->Backup(take); }, [&] { return !has_begun; });
}

absl::Status Client::DeleteAlias(const std::string& model) const {
  return connection_->DeleteAlias(WithNoteIn(About<v1::DeleteAliasRequest>(model), note_));
}

}  // namespace scorenet
