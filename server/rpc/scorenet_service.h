#pragma once

#include "scorenet/v1/scorenet.grpc.pb.h"
#include "server/rpc/backend.h"

namespace scorenet {

// Binds the handlers to gRPC. Every call but the predictions is synchronous, and may block.
class ScorenetService final : public v1::Scorenet::WithRawMethod_Predict<
                                  v1::Scorenet::WithRawMethod_PredictStream<v1::Scorenet::Service>> {
 public:
  using Context = grpc::ServerContext;
  template <typename Request>
  using TrainingStream = grpc::ServerReaderWriter<v1::TrainEvent, Request>;

  explicit ScorenetService(Backend& backend) : backend_(backend) {}

  grpc::Status Train(Context* context, const v1::TrainRequest* request, v1::TrainResponse* response) override;
  grpc::Status TrainStream(Context* context, TrainingStream<v1::TrainRequest>* stream) override;
  grpc::Status Update(Context* context, const v1::UpdateRequest* request,
                      v1::TrainResponse* response) override;
  grpc::Status UpdateStream(Context* context, TrainingStream<v1::UpdateRequest>* stream) override;
  grpc::Status ImportModel(Context* context, grpc::ServerReader<v1::ImportModelRequest>* reader,
                           v1::TrainResponse* response) override;
  grpc::Status ExportModel(Context* context, const v1::ExportModelRequest* request,
                           grpc::ServerWriter<v1::ModelBytes>* writer) override;
  grpc::Status GetDrift(Context* context, const v1::GetDriftRequest* request, v1::Drift* response) override;
  grpc::Status Evaluate(Context* context, grpc::ServerReader<v1::EvaluateRequest>* reader,
                        v1::EvaluateResponse* response) override;
  grpc::Status ListModels(Context* context, const v1::ListModelsRequest* request,
                          v1::ListModelsResponse* response) override;
  grpc::Status GetModel(Context* context, const v1::GetModelRequest* request,
                        v1::VersionInfo* response) override;
  grpc::Status ListVersions(Context* context, const v1::ListVersionsRequest* request,
                            v1::ListVersionsResponse* response) override;
  grpc::Status SetAlias(Context* context, const v1::SetAliasRequest* request,
                        v1::SetAliasResponse* response) override;
  grpc::Status DeleteAlias(Context* context, const v1::DeleteAliasRequest* request,
                           v1::DeleteResponse* response) override;
  grpc::Status SetThreshold(Context* context, const v1::SetThresholdRequest* request,
                            v1::TrainResponse* response) override;
  grpc::Status DeleteModel(Context* context, const v1::DeleteModelRequest* request,
                           v1::DeleteResponse* response) override;
  grpc::Status DeleteVersion(Context* context, const v1::DeleteVersionRequest* request,
                             v1::DeleteResponse* response) override;

 private:
  // Serves a short call through its Handle, and logs what it changes.
  template <typename Request, typename Response>
  grpc::Status Catalogue(Method method, Context& context, const Request& request, Response& response);

  Backend& backend_;
};

}  // namespace scorenet
