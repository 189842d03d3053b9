#include "server/service/handlers.h"

#include "server/messages/inference.h"
#include "server/service/catalog.h"
#include "server/service/decisions.h"
#include "server/service/jobs.h"
#include "server/service/policies.h"
#include "server/service/predict.h"

namespace scorenet {
namespace {

using service::RequestStream;

template <typename Request>
absl::Status ReadOnly(BlockingCall& blocking, Request& request) {
  ASSIGN_OR_RETURN(const Request* read, blocking.Read(request));
  return read != nullptr ? absl::OkStatus() : Invalid("the call has no request");
}

template <typename Request, typename Response>
auto Unary(absl::Status (*handle)(Call&, const Request&, Response&)) {
  return [handle](BlockingCall& blocking) {
    Request request;
    Response response;
    RETURN_IF_ERROR(ReadOnly(blocking, request));
    RETURN_IF_ERROR(handle(blocking.call, request, response));
    blocking.Write(response, /*is_last=*/true);
    return absl::OkStatus();
  };
}

// For one request or a stream of them.
template <typename Request, typename Response>
auto Upload(absl::Status (*job)(Call&, const RequestStream<Request>&, Response&)) {
  return [job](BlockingCall& blocking) {
    Request request;
    Response response;
    RETURN_IF_ERROR(blocking.InBackground(
        [&] { return job(blocking.call, {[&] { return blocking.Read(request); }}, response); }));
    blocking.Write(response, /*is_last=*/true);
    return absl::OkStatus();
  };
}

template <typename Request>
auto UploadWithProgress(absl::Status (*job)(Call&, const RequestStream<Request>&, v1::TrainResponse&)) {
  return [job](BlockingCall& blocking) {
    const auto send_progress = [&blocking] {
      v1::TrainEvent event;
      event.mutable_progress()->set_stage(blocking.call.monitor.stage());
      event.mutable_progress()->set_rows(blocking.call.monitor.rows());
      event.mutable_progress()->set_fraction(blocking.call.monitor.fraction());
      return blocking.Write(event, /*is_last=*/false);
    };
    // A write fails once the call is cancelled, even if the context has not heard of it yet.
    blocking.call.is_connected = [&] { return send_progress() && blocking.CheckConnected().ok(); };
    Request request;
    v1::TrainEvent last;
    RETURN_IF_ERROR(blocking.InBackground(
        [&] { return job(blocking.call, {[&] { return blocking.Read(request); }}, *last.mutable_result()); },
        send_progress));
    blocking.Write(last, /*is_last=*/true);
    return absl::OkStatus();
  };
}

template <typename Request, typename Piece>
auto Download(absl::Status (*job)(Call&, const Request&, const std::function<bool(const Piece&)>&)) {
  return [job](BlockingCall& blocking) {
    Request request;
    RETURN_IF_ERROR(ReadOnly(blocking, request));
    return job(blocking.call, request,
               [&](const Piece& piece) { return blocking.Write(piece, /*is_last=*/false); });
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
  response.add_extensions("binary_tensor_data");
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

const std::map<Method, Handler>& BlockingHandlers() {
  static const std::map<Method, Handler> handlers = {
      {MethodNamed("Train"), Upload(service::Train)},
      {MethodNamed("TrainStream"), UploadWithProgress(service::Train)},
      {MethodNamed("Update"), Upload(service::Update)},
      {MethodNamed("UpdateStream"), UploadWithProgress(service::Update)},
      {MethodNamed("Evaluate"), Upload(service::Evaluate)},
      {MethodNamed("ImportModel"), Upload(service::ImportModel)},
      {MethodNamed("ExportModel"), Download(service::ExportModel)},
      {MethodNamed("Backup"), Download(service::Backup)},
      {MethodNamed("ListModels"), Unary(service::ListModels)},
      {MethodNamed("GetModel"), Unary(service::GetModel)},
      {MethodNamed("ListVersions"), Unary(service::ListVersions)},
      {MethodNamed("GetDrift"), Unary(service::GetDrift)},
      {MethodNamed("SetAlias"), Unary(service::SetAlias)},
      {MethodNamed("DeleteAlias"), Unary(service::DeleteAlias)},
      {MethodNamed("SetThreshold"), Unary(service::SetThreshold)},
      {MethodNamed("DeleteModel"), Unary(service::DeleteModel)},
      {MethodNamed("DeleteVersion"), Unary(service::DeleteVersion)},
      {MethodNamed("PruneVersions"), Unary(service::PruneVersions)},
      {MethodNamed("ListHistory"), Unary(service::ListHistory)},
      {MethodNamed("GetPolicy"), Unary(service::GetPolicy)},
      {MethodNamed("SetRecording"), Unary(service::SetRecording)},
      {MethodNamed("SetSplit"), Unary(service::SetSplit)},
      {MethodNamed("ListDecisions"), Download(service::ListDecisions)},
      {MethodNamed("AddOutcomes"), Upload(service::AddOutcomes)},
      {MethodNamed("Forget"), Unary(service::Forget)},
      {MethodNamed("ServerReady"), Unary(ServerReady)},
      {MethodNamed("ModelReady"), Unary(ModelReady)},
      {MethodNamed("ServerMetadata"), Unary(ServerMetadata)},
      {MethodNamed("ModelMetadata"), Unary(ModelMetadata)},
  };
  return handlers;
}

const google::protobuf::MethodDescriptor& DescriptorOf(Method method) {
  const std::string name(kMethods[method].name);
  const auto* own = v1::PredictRequest::descriptor()->file()->service(0)->FindMethodByName(name);
  return own != nullptr
             ? *own
             : *inference::ModelInferRequest::descriptor()->file()->service(0)->FindMethodByName(name);
}

}  // namespace scorenet
