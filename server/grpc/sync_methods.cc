#include "server/grpc/sync_methods.h"

#include "server/messages/inference.h"
#include "server/service/catalog.h"
#include "server/service/jobs.h"
#include "server/service/predict.h"

namespace scorenet {
namespace {

using service::RequestStream;

template <typename Request>
absl::Status ReadOnly(SyncCall& sync, Request& request) {
  ASSIGN_OR_RETURN(const Request* read, sync.Read(request));
  return read != nullptr ? absl::OkStatus() : Invalid("the call has no request");
}

template <typename Request, typename Response>
auto Unary(absl::Status (*handle)(Call&, const Request&, Response&)) {
  return [handle](SyncCall& sync) {
    Request request;
    Response response;
    RETURN_IF_ERROR(ReadOnly(sync, request));
    RETURN_IF_ERROR(handle(sync.call, request, response));
    sync.Write(response, /*is_last=*/true);
    return absl::OkStatus();
  };
}

// For one request or a stream of them.
template <typename Request, typename Response>
auto Upload(absl::Status (*job)(Call&, const RequestStream<Request>&, Response&)) {
  return [job](SyncCall& sync) {
    Request request;
    Response response;
    RETURN_IF_ERROR(
        sync.InBackground([&] { return job(sync.call, {[&] { return sync.Read(request); }}, response); }));
    sync.Write(response, /*is_last=*/true);
    return absl::OkStatus();
  };
}

template <typename Request>
auto UploadWithProgress(absl::Status (*job)(Call&, const RequestStream<Request>&, v1::TrainResponse&)) {
  return [job](SyncCall& sync) {
    const auto send_progress = [&sync] {
      v1::TrainEvent event;
      event.mutable_progress()->set_stage(sync.call.monitor.stage());
      event.mutable_progress()->set_rows(sync.call.monitor.rows());
      event.mutable_progress()->set_fraction(sync.call.monitor.fraction());
      return sync.Write(event);
    };
    // A write fails once the call is cancelled, even if the context has not heard of it yet.
    sync.call.is_connected = [&] { return send_progress() && sync.CheckConnected().ok(); };
    Request request;
    v1::TrainEvent last;
    RETURN_IF_ERROR(sync.InBackground(
        [&] { return job(sync.call, {[&] { return sync.Read(request); }}, *last.mutable_result()); },
        send_progress));
    sync.Write(last, /*is_last=*/true);
    return absl::OkStatus();
  };
}

template <typename Request>
auto Download(absl::Status (*job)(Call&, const Request&, const std::function<bool(const v1::ModelBytes&)>&)) {
  return [job](SyncCall& sync) {
    Request request;
    RETURN_IF_ERROR(ReadOnly(sync, request));
    return job(sync.call, request, [&](const v1::ModelBytes& piece) { return sync.Write(piece); });
  };
}

absl::Status ServerReady(Call& /*call*/, const inference::ServerReadyRequest& /*request*/,
                         inference::ServerReadyResponse& response) {
  response.set_ready(true);
  return absl::OkStatus();
}

absl::Status ModelReady(Call& call, const inference::ModelReadyRequest& request,
                        inference::ModelReadyResponse& response) {
  response.set_ready(
      call.backend.registry.Resolve(service::ReferenceOf(request.name(), request.version())).ok());
  return absl::OkStatus();
}

absl::Status ServerMetadata(Call& /*call*/, const inference::ServerMetadataRequest& /*request*/,
                            inference::ServerMetadataResponse& response) {
  response.set_name("scorenet");
  response.set_version(SCORENET_VERSION);
  return absl::OkStatus();
}

absl::Status ModelMetadata(Call& call, const inference::ModelMetadataRequest& request,
                           inference::ModelMetadataResponse& response) {
  ASSIGN_OR_RETURN(const VersionHandle version,
                   call.backend.registry.Resolve(service::ReferenceOf(request.name(), request.version())));
  response.set_name(version->info.model());
  response.add_versions(std::to_string(version->number()));
  DescribeTensors(version->model, response);
  return absl::OkStatus();
}

}  // namespace

void AddSyncMethods(Transport& transport) {
  const auto add = std::bind_front(AddSyncMethod, std::ref(transport), kScorenetService);
  add(MethodNamed("Train"), Upload(service::Train));
  add(MethodNamed("TrainStream"), UploadWithProgress(service::Train));
  add(MethodNamed("Update"), Upload(service::Update));
  add(MethodNamed("UpdateStream"), UploadWithProgress(service::Update));
  add(MethodNamed("Evaluate"), Upload(service::Evaluate));
  add(MethodNamed("ImportModel"), Upload(service::ImportModel));
  add(MethodNamed("ExportModel"), Download(service::ExportModel));
  add(MethodNamed("Backup"), Download(service::Backup));
  add(MethodNamed("ListModels"), Unary(service::ListModels));
  add(MethodNamed("GetModel"), Unary(service::GetModel));
  add(MethodNamed("ListVersions"), Unary(service::ListVersions));
  add(MethodNamed("GetDrift"), Unary(service::GetDrift));
  add(MethodNamed("SetAlias"), Unary(service::SetAlias));
  add(MethodNamed("DeleteAlias"), Unary(service::DeleteAlias));
  add(MethodNamed("SetThreshold"), Unary(service::SetThreshold));
  add(MethodNamed("DeleteModel"), Unary(service::DeleteModel));
  add(MethodNamed("DeleteVersion"), Unary(service::DeleteVersion));
  add(MethodNamed("PruneVersions"), Unary(service::PruneVersions));

  const auto add_inference = std::bind_front(AddSyncMethod, std::ref(transport), kInferenceService);
  add_inference(MethodNamed("ServerReady"), Unary(ServerReady));
  add_inference(MethodNamed("ModelReady"), Unary(ModelReady));
  add_inference(MethodNamed("ServerMetadata"), Unary(ServerMetadata));
  add_inference(MethodNamed("ModelMetadata"), Unary(ModelMetadata));
}

}  // namespace scorenet
