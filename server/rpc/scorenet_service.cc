#include "server/rpc/scorenet_service.h"

#include "server/base/machine.h"
#include "server/rpc/calls.h"
#include "server/rpc/catalogue.h"
#include "server/rpc/evaluate_call.h"
#include "server/rpc/predict_call.h"
#include "server/rpc/visit.h"

namespace scorenet {
namespace {

// What a call has changed, for the log; "" for one that only reads.
template <typename Request, typename Response>
std::string ChangeOf(const Request& /*request*/, const Response& /*response*/) {
  return "";
}

template <typename Request>
std::string ChangeOf(const Request& /*request*/, const v1::TrainResponse& response) {
  return fmt::format("stored {}@{}, {}", response.info().model(), response.version(),
                     response.live() ? "live" : "held back");
}

template <typename Request>
std::string ChangeOf(const Request& request, const v1::DeleteResponse& /*response*/) {
  return "deleted " + request.model();
}

std::string ChangeOf(const v1::SetAliasRequest& request, const v1::SetAliasResponse& response) {
  return fmt::format(
      "moved {}@{} from version {} to {}", request.model().substr(0, request.model().find('@')),
      request.alias().empty() ? "live" : request.alias(), response.previous_version(), response.version());
}

template <typename Request>
using TrainingHandler = absl::Status (*)(Backend&, const Incoming<Request>&, Monitor&, v1::TrainResponse&);

template <typename Request>
absl::Status RunTraining(Backend& backend, grpc::ServerContext& context, const Visit& visit,
                         TrainingHandler<Request> handle, const Incoming<Request>& incoming, Monitor& monitor,
                         const std::function<void()>& tick, v1::TrainResponse& response) {
  absl::Status status = backend.trainings.WhileOpen([&] {
    return RunWatched(
        context, monitor, [&] { return handle(backend, incoming, monitor, response); }, tick);
  });
  ReleaseFreeMemory();
  if (!status.ok()) return status;
  visit.LogChange(ChangeOf(incoming, response));
  if (backend.metrics != nullptr)
    backend.metrics->CountTraining(monitor.rows(), response.info().training().seconds());
  return status;
}

template <typename Request>
grpc::Status ServeUnaryTraining(Backend& backend, grpc::ServerContext& context, Method method,
                                TrainingHandler<Request> handle, const Request* request,
                                v1::TrainResponse& response) {
  Visit visit(backend, context, method);
  Monitor monitor;
  const Incoming<Request> incoming{[&] { return std::exchange(request, nullptr); },
                                   [&] { return !context.IsCancelled(); }};
  return visit.Serve([&] {
    return RunTraining(
        backend, context, visit, handle, incoming, monitor, [] {}, response);
  });
}

template <typename Request>
grpc::Status ServeStreamedTraining(Backend& backend, grpc::ServerContext& context, Method method,
                                   TrainingHandler<Request> handle,
                                   ScorenetService::TrainingStream<Request>& stream) {
  Visit visit(backend, context, method);
  Monitor monitor;
  std::mutex writing;
  const auto send_progress = [&] {
    v1::TrainEvent event;
    event.mutable_progress()->set_stage(monitor.stage());
    event.mutable_progress()->set_rows(monitor.rows());
    event.mutable_progress()->set_fraction(monitor.fraction());
    const std::lock_guard lock(writing);
    return stream.Write(event);
  };
  Request message;
  // A write fails once the call is cancelled, even if the context has not heard of it yet.
  const Incoming<Request> incoming{[&] { return stream.Read(&message) ? &message : nullptr; },
                                   [&] { return send_progress() && !context.IsCancelled(); }};
  return visit.Serve([&] {
    v1::TrainEvent last;
    RETURN_IF_ERROR(RunTraining(backend, context, visit, handle, incoming, monitor, send_progress,
                                *last.mutable_result()));
    stream.Write(last);
    return absl::OkStatus();
  });
}

}  // namespace

template <typename Request, typename Response>
grpc::Status ScorenetService::Catalogue(Method method, Context& context, const Request& request,
                                        Response& response) {
  Visit visit(backend_, context, method);
  return visit.Serve([&] {
    RETURN_IF_ERROR(Handle(backend_.registry, request, response));
    if (const std::string change = ChangeOf(request, response); !change.empty()) visit.LogChange(change);
    return absl::OkStatus();
  });
}

grpc::Status ScorenetService::Train(Context* context, const v1::TrainRequest* request,
                                    v1::TrainResponse* response) {
  return ServeUnaryTraining(backend_, *context, MethodNamed("Train"), HandleTrain, request, *response);
}

grpc::Status ScorenetService::TrainStream(Context* context, TrainingStream<v1::TrainRequest>* stream) {
  return ServeStreamedTraining(backend_, *context, MethodNamed("TrainStream"), HandleTrain, *stream);
}

grpc::Status ScorenetService::PredictStream(
    Context* context, grpc::ServerReaderWriter<v1::PredictResponse, v1::PredictRequest>* stream) {
  return Visit(backend_, *context, MethodNamed("PredictStream")).Serve([&] {
    PredictCall call(backend_);
    v1::PredictRequest request;
    v1::PredictResponse response;
    while (stream->Read(&request)) {
      response.Clear();
      RETURN_IF_ERROR(call.Run(request, response));
      if (!stream->Write(response)) return absl::CancelledError("the caller has gone");
    }
    return absl::OkStatus();
  });
}

grpc::Status ScorenetService::Evaluate(Context* context, grpc::ServerReader<v1::EvaluateRequest>* reader,
                                       v1::EvaluateResponse* response) {
  v1::EvaluateRequest message;
  const Incoming<v1::EvaluateRequest> incoming{[&] { return reader->Read(&message) ? &message : nullptr; }};
  Monitor monitor;
  return Visit(backend_, *context, MethodNamed("Evaluate")).Serve([&] {
    return backend_.trainings.WhileOpen([&] {
      return RunWatched(
          *context, monitor, [&] { return HandleEvaluate(backend_, incoming, *response); }, [] {});
    });
  });
}

grpc::Status ScorenetService::ListModels(Context* context, const v1::ListModelsRequest* request,
                                         v1::ListModelsResponse* response) {
  return Catalogue(MethodNamed("ListModels"), *context, *request, *response);
}

grpc::Status ScorenetService::GetModel(Context* context, const v1::GetModelRequest* request,
                                       v1::VersionInfo* response) {
  return Catalogue(MethodNamed("GetModel"), *context, *request, *response);
}

grpc::Status ScorenetService::ListVersions(Context* context, const v1::ListVersionsRequest* request,
                                           v1::ListVersionsResponse* response) {
  return Catalogue(MethodNamed("ListVersions"), *context, *request, *response);
}

grpc::Status ScorenetService::SetAlias(Context* context, const v1::SetAliasRequest* request,
                                       v1::SetAliasResponse* response) {
  return Catalogue(MethodNamed("SetAlias"), *context, *request, *response);
}

grpc::Status ScorenetService::DeleteAlias(Context* context, const v1::DeleteAliasRequest* request,
                                          v1::DeleteResponse* response) {
  return Catalogue(MethodNamed("DeleteAlias"), *context, *request, *response);
}

grpc::Status ScorenetService::SetThreshold(Context* context, const v1::SetThresholdRequest* request,
                                           v1::TrainResponse* response) {
  return Catalogue(MethodNamed("SetThreshold"), *context, *request, *response);
}

grpc::Status ScorenetService::DeleteModel(Context* context, const v1::DeleteModelRequest* request,
                                          v1::DeleteResponse* response) {
  return Catalogue(MethodNamed("DeleteModel"), *context, *request, *response);
}

grpc::Status ScorenetService::DeleteVersion(Context* context, const v1::DeleteVersionRequest* request,
                                            v1::DeleteResponse* response) {
  return Catalogue(MethodNamed("DeleteVersion"), *context, *request, *response);
}

}  // namespace scorenet
