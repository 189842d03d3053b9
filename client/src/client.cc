#include "scorenet/client.h"

#include <thread>

#include "absl/random/random.h"
#include "absl/strings/str_cat.h"

namespace scorenet {
namespace {

const absl::Status& StatusOf(const absl::Status& status) { return status; }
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

v1::PredictRequest UnaryRequest(const std::string& model, const Rows& rows) {
  auto request = About<v1::PredictRequest>(model);
  if (!rows.messages().empty()) *request.mutable_rows() = rows.messages().front();
  return request;
}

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
  auto first = About<v1::TrainRequest>(name);
  *first.mutable_settings() = options.settings;
  first.mutable_reset()->Add(options.reset.begin(), options.reset.end());
  first.set_promotion(options.promotion);
  first.set_request_id(OrNewId(options.request_id));
  bool has_read_word_vectors = false;
  const auto validation = [&](v1::TrainRequest& request) {
    return options.validation != nullptr ? options.validation->Next(*request.mutable_validation()) : false;
  };
  const auto word_vectors = [&](v1::TrainRequest& request) {
    has_read_word_vectors = options.word_vectors != nullptr;
    return has_read_word_vectors ? options.word_vectors(*request.mutable_word_vectors()) : false;
  };
  return Retry(
      max_attempts_,
      [&] {
        return connection_->Train(
            Chain<v1::TrainRequest>({RowRequests(first, rows), validation, word_vectors}),
            options.on_progress);
      },
      [&] {
        return !has_read_word_vectors && rows.Rewind() &&
               (options.validation == nullptr || options.validation->Rewind());
      });
}

absl::StatusOr<Predictions> Client::Predict(const std::string& model, const Rows& rows) const {
  if (rows.messages().size() <= 1) return ToPredictions(connection_->Predict(UnaryRequest(model, rows)));
  RowsInMemory stream(rows);
  const auto attempt = [&]() -> absl::StatusOr<Predictions> {
    Predictions all;
    const absl::Status status = connection_->PredictStream(
        RowRequests(About<v1::PredictRequest>(model), stream), [&all](v1::PredictResponse& response) {
          all.Append(response);
          return absl::OkStatus();
        });
    if (!status.ok()) return status;
    return all;
  };
  return Retry(max_attempts_, attempt, [&] { return stream.Rewind(); });
}

std::future<absl::StatusOr<Predictions>> Client::PredictAsync(const std::string& model, Rows rows) const {
  if (rows.messages().size() > 1) {
    return std::async(std::launch::async, [client = *this, model, rows = std::move(rows)] {
      return client.Predict(model, rows);
    });
  }
  const auto promise = std::make_shared<std::promise<absl::StatusOr<Predictions>>>();
  auto future = promise->get_future();
  connection_->PredictAsync(UnaryRequest(model, rows),
                            [promise](absl::StatusOr<v1::PredictResponse> response) {
                              promise->set_value(ToPredictions(std::move(response)));
                            });
  return future;
}

absl::Status Client::Predict(const std::string& model, RowStream& rows,
                             const std::function<absl::Status(const Predictions&)>& sink) const {
  bool has_answered = false;
  const auto take = [&](v1::PredictResponse& response) {
    has_answered = true;
    return sink(Predictions(std::move(response)));
  };
  return Retry(
      max_attempts_,
      [&] { return connection_->PredictStream(RowRequests(About<v1::PredictRequest>(model), rows), take); },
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
                                                      std::optional<uint32_t> expected_version) const {
  auto request = About<v1::SetAliasRequest>(model);
  request.set_alias(alias);
  if (expected_version) request.set_expected_version(*expected_version);
  return connection_->SetAlias(request);
}

absl::StatusOr<v1::TrainResponse> Client::SetThreshold(v1::SetThresholdRequest request) const {
  request.set_request_id(OrNewId(request.request_id()));
  return connection_->SetThreshold(request);
}

absl::Status Client::Delete(const std::string& model) const {
  return model.find('@') == std::string::npos
             ? connection_->DeleteModel(About<v1::DeleteModelRequest>(model))
             : connection_->DeleteVersion(About<v1::DeleteVersionRequest>(model));
}

absl::Status Client::DeleteAlias(const std::string& model) const {
  return connection_->DeleteAlias(About<v1::DeleteAliasRequest>(model));
}

}  // namespace scorenet
