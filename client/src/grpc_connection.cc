// MakeConnection of connection.h.

#include <algorithm>
#include <future>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "channel.h"
#include "scorenet/v1/scorenet.grpc.pb.h"
#include "wire/recycle.h"

namespace scorenet {
namespace {

using Stub = v1::Scorenet::Stub;

absl::Status FromGrpc(const grpc::Status& status) {
  return {static_cast<absl::StatusCode>(status.error_code()), status.error_message()};
}

template <typename Response>
absl::StatusOr<Response> Outcome(const absl::Status& status, Response& response) {
  if (!status.ok()) return status;
  return std::move(response);
}

// Sends all that `source` gives. If it fails, the call is cancelled and not closed, so that the server does
// not take a part of the rows for all of them.
template <typename Stream, typename Request>
absl::Status WriteAll(grpc::ClientContext& context, Stream& stream,
                      const Connection::Source<Request>& source) {
  absl::Cleanup cancel = [&context] { context.TryCancel(); };
  for (Request request;; Recycle(request)) {
    const absl::StatusOr<bool> more = source(request);
    if (!more.ok()) return more.status();
    if (!*more || !stream.Write(request)) break;
  }
  std::move(cancel).Cancel();
  stream.WritesDone();
  return absl::OkStatus();
}

template <typename Stream, typename Response>
absl::Status ReadAll(grpc::ClientContext& context, Stream& stream, const Connection::Sink<Response>& sink) {
  absl::Cleanup cancel = [&context] { context.TryCancel(); };
  for (Response response; stream.Read(&response);) {
    if (absl::Status status = sink(response); !status.ok()) return status;
  }
  std::move(cancel).Cancel();
  return absl::OkStatus();
}

// Writes on another thread while this one reads, as either side stalls once the other's buffer is full.
template <typename Request, typename Response>
absl::Status Converse(grpc::ClientContext& context, grpc::ClientReaderWriter<Request, Response>& stream,
                      const Connection::Source<Request>& source, const Connection::Sink<Response>& sink) {
  std::future<absl::Status> written =
      std::async(std::launch::async, [&] { return WriteAll(context, stream, source); });
  absl::Status status = ReadAll(context, stream, sink);
  status.Update(written.get());
  status.Update(FromGrpc(stream.Finish()));
  return status;
}

class GrpcConnection final : public Connection {
 public:
  GrpcConnection(const std::string& address, const ConnectionOptions& options)
      : channel_(MakeChannel(address, options)),
        stub_(v1::Scorenet::NewStub(channel_)),
        timeout_(options.timeout),
        stream_timeout_(options.stream_timeout) {
    // gRPC aborts on a header with a line break, as a token read from a file has.
    std::string token = options.token;
    std::erase_if(token, [](char c) { return !absl::ascii_isgraph(c); });
    if (!token.empty()) authorization_ = "Bearer " + token;
  }

  absl::StatusOr<v1::TrainResponse> Train(const Source<v1::TrainRequest>& requests,
                                          const OnProgress& on_progress) override {
    return Training(&Stub::TrainStream, requests, on_progress);
  }

  absl::StatusOr<v1::TrainResponse> Update(const Source<v1::UpdateRequest>& requests,
                                           const OnProgress& on_progress) override {
    return Training(&Stub::UpdateStream, requests, on_progress);
  }

  absl::StatusOr<v1::PredictResponse> Predict(const v1::PredictRequest& request) override {
    return Unary(&Stub::Predict, request);
  }

  void PredictAsync(const v1::PredictRequest& request, const OnPredicted& done) override {
    struct Call {
      grpc::ClientContext context;
      v1::PredictResponse response;
    };
    // gRPC aborts if the last channel to have used its callback threads ends on one of them, as it would when
    // a call outlives its client. So the first such channel is kept for good.
    [[gnu::used]] static const auto* const kept = new std::shared_ptr<grpc::Channel>(channel_);
    const auto call = std::make_shared<Call>();
    SetUp(call->context, timeout_);
    stub_->async()->Predict(
        &call->context, &request, &call->response,
        [call, done](const grpc::Status& status) { done(Outcome(FromGrpc(status), call->response)); });
  }

  absl::Status PredictStream(const Source<v1::PredictRequest>& requests,
                             const Sink<v1::PredictResponse>& responses) override {
    grpc::ClientContext context;
    SetUp(context, stream_timeout_);
    return Converse(context, *stub_->PredictStream(&context), requests, responses);
  }

  absl::StatusOr<v1::EvaluateResponse> Evaluate(const Source<v1::EvaluateRequest>& requests) override {
    return Upload(&Stub::Evaluate, requests);
  }

  absl::StatusOr<v1::ListModelsResponse> ListModels(const v1::ListModelsRequest& request) override {
    return Unary(&Stub::ListModels, request);
  }
  absl::StatusOr<v1::VersionInfo> GetModel(const v1::GetModelRequest& request) override {
    return Unary(&Stub::GetModel, request);
  }
  absl::StatusOr<v1::ListVersionsResponse> ListVersions(const v1::ListVersionsRequest& request) override {
    return Unary(&Stub::ListVersions, request);
  }
  absl::StatusOr<v1::SetAliasResponse> SetAlias(const v1::SetAliasRequest& request) override {
    return Unary(&Stub::SetAlias, request);
  }
  absl::Status DeleteAlias(const v1::DeleteAliasRequest& request) override {
    return Unary(&Stub::DeleteAlias, request).status();
  }
  absl::StatusOr<v1::TrainResponse> SetThreshold(const v1::SetThresholdRequest& request) override {
    return Unary(&Stub::SetThreshold, request);
  }
  absl::StatusOr<v1::Drift> GetDrift(const v1::GetDriftRequest& request) override {
    return Unary(&Stub::GetDrift, request);
  }

  absl::Status ExportModel(const v1::ExportModelRequest& request,
                           const Sink<v1::ModelBytes>& pieces) override {
    return Download(&Stub::ExportModel, request, pieces);
  }

  absl::Status Backup(const Sink<v1::ModelBytes>& pieces) override {
    return Download(&Stub::Backup, v1::BackupRequest(), pieces);
  }

  absl::StatusOr<v1::PruneVersionsResponse> PruneVersions(const v1::PruneVersionsRequest& request) override {
    return Unary(&Stub::PruneVersions, request);
  }

  absl::StatusOr<v1::TrainResponse> ImportModel(const Source<v1::ImportModelRequest>& requests) override {
    return Upload(&Stub::ImportModel, requests);
  }

  absl::Status DeleteModel(const v1::DeleteModelRequest& request) override {
    return Unary(&Stub::DeleteModel, request).status();
  }
  absl::Status DeleteVersion(const v1::DeleteVersionRequest& request) override {
    return Unary(&Stub::DeleteVersion, request).status();
  }

  absl::StatusOr<v1::ListHistoryResponse> ListHistory(const v1::ListHistoryRequest& request) override {
    return Unary(&Stub::ListHistory, request);
  }
  absl::StatusOr<v1::Policy> GetPolicy(const v1::GetPolicyRequest& request) override {
    return Unary(&Stub::GetPolicy, request);
  }
  absl::StatusOr<v1::Policy> SetRecording(const v1::SetRecordingRequest& request) override {
    return Unary(&Stub::SetRecording, request);
  }
  absl::StatusOr<v1::Policy> SetSplit(const v1::SetSplitRequest& request) override {
    return Unary(&Stub::SetSplit, request);
  }
  absl::StatusOr<v1::ForgetResponse> Forget(const v1::ForgetRequest& request) override {
    return Unary(&Stub::Forget, request);
  }
  absl::Status ListDecisions(const v1::ListDecisionsRequest& request,
                             const Sink<v1::Decisions>& pages) override {
    return Download(&Stub::ListDecisions, request, pages);
  }
  absl::StatusOr<v1::AddOutcomesResponse> AddOutcomes(
      const Source<v1::AddOutcomesRequest>& requests) override {
    return Upload(&Stub::AddOutcomes, requests);
  }

 private:
  void SetUp(grpc::ClientContext& context, std::optional<std::chrono::milliseconds> timeout) const {
    if (timeout) context.set_deadline(std::chrono::system_clock::now() + *timeout);
    if (!authorization_.empty()) context.AddMetadata("authorization", authorization_);
  }

  template <typename Request, typename Response>
  absl::StatusOr<Response> Unary(grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&,
                                                              Response*),
                                 const Request& request) {
    grpc::ClientContext context;
    SetUp(context, timeout_);
    Response response;
    return Outcome(FromGrpc((*stub_.*method)(&context, request, &response)), response);
  }

  template <typename Request, typename Response>
  absl::StatusOr<Response> Upload(
      std::unique_ptr<grpc::ClientWriter<Request>> (Stub::*method)(grpc::ClientContext*, Response*),
      const Source<Request>& requests) {
    grpc::ClientContext context;
    SetUp(context, stream_timeout_);
    Response response;
    const auto writer = (*stub_.*method)(&context, &response);
    absl::Status status = WriteAll(context, *writer, requests);
    status.Update(FromGrpc(writer->Finish()));
    return Outcome(status, response);
  }

  template <typename Request, typename Piece>
  absl::Status Download(std::unique_ptr<grpc::ClientReader<Piece>> (Stub::*method)(grpc::ClientContext*,
                                                                                   const Request&),
                        const Request& request, const Sink<Piece>& pieces) {
    grpc::ClientContext context;
    SetUp(context, stream_timeout_);
    const auto reader = (*stub_.*method)(&context, request);
    absl::Status status = ReadAll(context, *reader, pieces);
    status.Update(FromGrpc(reader->Finish()));
    return status;
  }

  template <typename Request>
  absl::StatusOr<v1::TrainResponse> Training(
      std::unique_ptr<grpc::ClientReaderWriter<Request, v1::TrainEvent>> (Stub::*method)(
          grpc::ClientContext*),
      const Source<Request>& requests, const OnProgress& on_progress) {
    grpc::ClientContext context;
    SetUp(context, stream_timeout_);
    v1::TrainResponse result;
    const Sink<v1::TrainEvent> sink = [&](v1::TrainEvent& event) {
      if (event.has_result()) result = std::move(*event.mutable_result());
      if (event.has_progress() && on_progress) on_progress(event.progress());
      return absl::OkStatus();
    };
    return Outcome(Converse(context, *(*stub_.*method)(&context), requests, sink), result);
  }

  std::shared_ptr<grpc::Channel> channel_;
  std::unique_ptr<Stub> stub_;
  std::chrono::milliseconds timeout_;
  std::optional<std::chrono::milliseconds> stream_timeout_;
  std::string authorization_;
};

}  // namespace

std::shared_ptr<Connection> MakeConnection(const std::string& address, const ConnectionOptions& options) {
  return std::make_shared<GrpcConnection>(address, options);
}

}  // namespace scorenet
