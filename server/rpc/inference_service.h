#pragma once

#include "inference/inference.grpc.pb.h"
#include "server/rpc/backend.h"

namespace scorenet {

// The Open Inference Protocol. ModelInfer and ServerLive are served from the completion queues.
class InferenceService final : public inference::GRPCInferenceService::WithRawMethod_ModelInfer<
                                   inference::GRPCInferenceService::WithRawMethod_ServerLive<
                                       inference::GRPCInferenceService::Service>> {
 public:
  using Context = grpc::ServerContext;

  explicit InferenceService(Backend& backend) : backend_(backend) {}

  grpc::Status ServerReady(Context* context, const inference::ServerReadyRequest* request,
                           inference::ServerReadyResponse* response) override;
  grpc::Status ModelReady(Context* context, const inference::ModelReadyRequest* request,
                          inference::ModelReadyResponse* response) override;
  grpc::Status ServerMetadata(Context* context, const inference::ServerMetadataRequest* request,
                              inference::ServerMetadataResponse* response) override;
  grpc::Status ModelMetadata(Context* context, const inference::ModelMetadataRequest* request,
                             inference::ModelMetadataResponse* response) override;

 private:
  Backend& backend_;
};

}  // namespace scorenet
