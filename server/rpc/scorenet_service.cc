#include "server/rpc/scorenet_service.h"

#include "server/base/limits.h"
#include "server/base/machine.h"
#include "server/registry/archive.h"
#include "server/rpc/calls.h"
#include "server/rpc/catalogue.h"
#include "server/rpc/evaluate_call.h"
#include "server/rpc/making_calls.h"
#include "server/rpc/visit.h"
#include "server/rpc/watched_stream.h"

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
absl::Status RunTraining(Backend& backend, grpc::ServerContext& context, const Visit& visit,
                         const Incoming<Request>& incoming, Monitor& monitor,
                         const std::function<void()>& tick, v1::TrainResponse& response) {
  const size_t resident = ResidentBytes();
  absl::Status status = backend.trainings.WhileOpen([&] {
    return RunWatched(
        context, monitor, [&] { return MakeVersion(backend, incoming, monitor, response); }, tick);
  });
  // Releasing takes as long as the heap is large, which a small job should not pay for.
  if (ResidentBytes() > resident + 4 * limits::kMegabyte) ReleaseFreeMemory();
  if (!status.ok()) return status;
  visit.LogChange(ChangeOf(incoming, response));
  if (backend.metrics != nullptr && monitor.rows() > 0)
    backend.metrics->CountTraining(monitor.rows(), response.info().training().seconds());
  return status;
}

template <typename Request>
grpc::Status ServeUnaryTraining(Backend& backend, grpc::ServerContext& context, Method method,
                                const Request* request, v1::TrainResponse& response) {
  Visit visit(backend, context, method);
  Monitor monitor;
  const Incoming<Request> incoming{[&] { return std::exchange(request, nullptr); },
                                   [&] { return !context.IsCancelled(); }};
  return visit.Serve([&] {
    return RunTraining(
        backend, context, visit, incoming, monitor, [] {}, response);
  });
}

template <typename Request>
grpc::Status ServeStreamedTraining(Backend& backend, grpc::ServerContext& context, Method method,

                                   ScorenetService::TrainingStream<Request>& raw) {
  Visit visit(backend, context, method);
  WatchedStream stream(backend.stalls, context, raw);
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
  const Incoming<Request> incoming{[&] { return stream.Read(message); },
                                   [&] { return send_progress() && !context.IsCancelled(); }};
  return visit.Serve([&] {
    v1::TrainEvent last;
    RETURN_IF_ERROR(
        RunTraining(backend, context, visit, incoming, monitor, send_progress, *last.mutable_result()));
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
  return ServeUnaryTraining(backend_, *context, MethodNamed("Train"), request, *response);
}

grpc::Status ScorenetService::TrainStream(Context* context, TrainingStream<v1::TrainRequest>* stream) {
  return ServeStreamedTraining(backend_, *context, MethodNamed("TrainStream"), *stream);
}

grpc::Status ScorenetService::Update(Context* context, const v1::UpdateRequest* request,
                                     v1::TrainResponse* response) {
  return ServeUnaryTraining(backend_, *context, MethodNamed("Update"), request, *response);
}

grpc::Status ScorenetService::UpdateStream(Context* context, TrainingStream<v1::UpdateRequest>* stream) {
  return ServeStreamedTraining(backend_, *context, MethodNamed("UpdateStream"), *stream);
}

grpc::Status ScorenetService::ImportModel(Context* context,
                                          grpc::ServerReader<v1::ImportModelRequest>* reader,
                                          v1::TrainResponse* response) {
  Visit visit(backend_, *context, MethodNamed("ImportModel"));
  WatchedStream stream(backend_.stalls, *context, *reader);
  v1::ImportModelRequest message;
  const Incoming<v1::ImportModelRequest> incoming{[&] { return stream.Read(message); },
                                                  [&] { return !context->IsCancelled(); }};
  Monitor monitor;
  return visit.Serve([&] {
    return RunTraining(
        backend_, *context, visit, incoming, monitor, [] {}, *response);
  });
}

grpc::Status ScorenetService::ExportModel(Context* context, const v1::ExportModelRequest* request,
                                          grpc::ServerWriter<v1::ModelBytes>* writer) {
  Visit visit(backend_, *context, MethodNamed("ExportModel"));
  WatchedStream stream(backend_.stalls, *context, *writer);
  const auto send = [&] {
    ASSIGN_OR_RETURN(const VersionHandle version, backend_.registry.Resolve(request->model()));
    visit.LogChange(fmt::format("exported {}@{}", version->info.model(), version->number()));
    const std::string archive = ToArchive(version->info, version->model);
    v1::ModelBytes piece;
    for (size_t at = 0; at < archive.size(); at += limits::kMegabyte) {
      piece.set_data(archive.substr(at, limits::kMegabyte));
      if (!stream.Write(piece)) return absl::CancelledError("the caller has gone");
    }
    return absl::OkStatus();
  };
  return visit.Serve([&] { return backend_.trainings.WhileOpen(send); });
}

grpc::Status ScorenetService::GetDrift(Context* context, const v1::GetDriftRequest* request,
                                       v1::Drift* response) {
  return Catalogue(MethodNamed("GetDrift"), *context, *request, *response);
}

grpc::Status ScorenetService::Evaluate(Context* context, grpc::ServerReader<v1::EvaluateRequest>* reader,
                                       v1::EvaluateResponse* response) {
  v1::EvaluateRequest message;
  WatchedStream stream(backend_.stalls, *context, *reader);
  const Incoming<v1::EvaluateRequest> incoming{[&] { return stream.Read(message); }};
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
