#include "scorenet/client.h"

#include <thread>

#include "absl/random/random.h"
#include "absl/strings/str_cat.h"
#include "encoder_folder.h"

namespace scorenet {
namespace {

absl::Status StatusOf(const absl::Status& status) { return status; }
template <typename T>
const absl::Status& StatusOf(const absl::StatusOr<T>& result) {
  return result.status();
}

// gRPC retries unary calls itself, but cannot hold a whole stream to send it again.
template <typename Attempt, typename Rewind>
auto Retry(int max_attempts, const Attempt& attempt, const Rewind& rewind) {
  auto result = attempt();
  std::chrono::milliseconds pause(50);
  for (int attempts = 1; attempts < max_attempts && absl::IsUnavailable(StatusOf(result)) && rewind();
       ++attempts) {
    std::this_thread::sleep_for(pause);
    pause = std::min(3 * pause, std::chrono::milliseconds(1000));
    result = attempt();
  }
  return result;
}

std::string OrNewId(const std::string& request_id) {
  if (!request_id.empty()) return request_id;
  absl::BitGen random;
  return absl::StrCat(absl::Hex(absl::Uniform<uint64_t>(random)), "-",
                      absl::Hex(absl::Uniform<uint64_t>(random)));
}

// The requests of one attempt: each has the next rows, and the first also has what `first` does. With no
// rows that one is still sent, for the server to say so.
template <typename Request>
Connection::Source<Request> RowRequests(Request first, RowStream& rows) {
  return
      [first = std::move(first), &rows, is_first = true](Request& request) mutable -> absl::StatusOr<bool> {
        if (is_first) request = first;
        const absl::StatusOr<bool> more = rows.Next(*request.mutable_rows());
        return std::exchange(is_first, false) && more.ok() ? true : more;
      };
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

template <typename Request, typename Page, typename Item>
absl::StatusOr<std::vector<Item>> AllPages(Connection& connection,
                                           absl::StatusOr<Page> (Connection::*list)(const Request&),
                                           Request request,
                                           const google::protobuf::RepeatedPtrField<Item>& (Page::*items)()
                                               const) {
  std::vector<Item> all;
  do {
    const absl::StatusOr<Page> page = (connection.*list)(request);
    if (!page.ok()) return page.status();
    all.insert(all.end(), (*page.*items)().begin(), (*page.*items)().end());
    request.set_page_token(page->next_page_token());
  } while (!request.page_token().empty());
  return all;
}

template <typename Request>
Request About(const std::string& model) {
  Request request;
  request.set_model(model);
  return request;
}

template <typename Request>
Request FirstRequest(const std::string& model, const VersionOptions& options) {
  auto request = About<Request>(model);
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

absl::StatusOr<v1::TrainResponse> Client::Train(const std::string& name, const Rows& rows,
                                                const TrainOptions& options) const {
  RowsInMemory stream(rows);
  return Train(name, stream, options);
}

absl::StatusOr<v1::TrainResponse> Client::Train(const std::string& name, RowStream& rows,
                                                const TrainOptions& options) const {
  auto first = FirstRequest<v1::TrainRequest>(name, options);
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
  auto first = FirstRequest<v1::UpdateRequest>(model, options);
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
  return connection_->SetAlias(request);
}

absl::StatusOr<v1::TrainResponse> Client::SetThreshold(v1::SetThresholdRequest request) const {
  request.set_request_id(OrNewId(request.request_id()));
  return connection_->SetThreshold(request);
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
  const auto first = FirstRequest<v1::ImportModelRequest>(name, options);
  const auto pieces = [&first, bytes, sent = size_t{0}](v1::ImportModelRequest& request) mutable {
    if (sent > bytes.size()) return false;
    request = first;
    request.set_data(std::string(bytes.substr(sent, RowStream::kMessageBytes)));
    sent += RowStream::kMessageBytes;
    return true;
  };
  return Retry(max_attempts_, [&] { return connection_->ImportModel(pieces); }, [] { return true; });
}

absl::Status Client::Delete(const std::string& model) const {
  return !model.contains('@') ? connection_->DeleteModel(About<v1::DeleteModelRequest>(model))
                              : connection_->DeleteVersion(About<v1::DeleteVersionRequest>(model));
}

absl::StatusOr<v1::PruneVersionsResponse> Client::Prune(const std::string& name, uint32_t keep) const {
  auto request = About<v1::PruneVersionsRequest>(name);
  request.set_keep(keep);
  return connection_->PruneVersions(request);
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
  return connection_->DeleteAlias(About<v1::DeleteAliasRequest>(model));
}

}  // namespace scorenet
