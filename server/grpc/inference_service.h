#pragma once

#include "inference/inference.grpc.pb.h"
#include "server/grpc/serve.h"
#include "server/messages/inference.h"
#include "server/service/predict.h"

namespace scorenet {

// The Open Inference Protocol. ModelInfer and ServerLive are served from the completion queues.
class InferenceService final : public inference::GRPCInferenceService::WithRawMethod_ModelInfer<
                                   inference::GRPCInferenceService::WithRawMethod_ServerLive<
                                       inference::GRPCInferenceService::Service>> {
 public:
  using Context = grpc::ServerContext;

  explicit InferenceService(Backend& backend) : backend_(backend) {}

  grpc::Status ServerReady(Context* context, const inference::ServerReadyRequest* /*request*/,
                           inference::ServerReadyResponse* response) override {
    return Serve(backend_, *context, MethodNamed("ServerReady"), [&](Call& /*call*/) {
      response->set_ready(true);
      return absl::OkStatus();
    });
  }

  grpc::Status ModelReady(Context* context, const inference::ModelReadyRequest* request,
                          inference::ModelReadyResponse* response) override {
    return Serve(backend_, *context, MethodNamed("ModelReady"), [&](Call& /*call*/) {
      response->set_ready(
          backend_.registry.Resolve(service::ReferenceOf(request->name(), request->version())).ok());
      return absl::OkStatus();
    });
  }

  grpc::Status ServerMetadata(Context* context, const inference::ServerMetadataRequest* /*request*/,
                              inference::ServerMetadataResponse* response) override {
    return Serve(backend_, *context, MethodNamed("ServerMetadata"), [&](Call& /*call*/) {
      response->set_name("scorenet");
      response->set_version(SCORENET_VERSION);
      return absl::OkStatus();
    });
  }

  grpc::Status ModelMetadata(Context* context, const inference::ModelMetadataRequest* request,
                             inference::ModelMetadataResponse* response) override {
    return Serve(backend_, *context, MethodNamed("ModelMetadata"), [&](Call& /*call*/) {
      ASSIGN_OR_RETURN(const VersionHandle version,
                       backend_.registry.Resolve(service::ReferenceOf(request->name(), request->version())));
      response->set_name(version->info.model());
      response->add_versions(std::to_string(version->number()));
      DescribeTensors(version->model, *response);
      return absl::OkStatus();
    });
  }

 private:
  Backend& backend_;
};

}  // namespace scorenet
