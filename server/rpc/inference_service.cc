#include "server/rpc/inference_service.h"

#include "server/rpc/infer_call.h"
#include "server/rpc/visit.h"

namespace scorenet {
namespace {

constexpr int64_t kAnySize = -1;

void Describe(const std::string& name, const char* datatype, std::initializer_list<int64_t> shape,
              inference::ModelMetadataResponse::TensorMetadata& tensor) {
  tensor.set_name(name);
  tensor.set_datatype(datatype);
  tensor.mutable_shape()->Add(shape.begin(), shape.end());
}

void Describe(const Version& version, inference::ModelMetadataResponse& response) {
  response.set_name(version.info.model());
  response.add_versions(std::to_string(version.number()));
  response.set_platform("scorenet");
  const int64_t width = version.info.width();
  if (version.info.takes_vectors())
    Describe("input", "FP32", {kAnySize, width != 0 ? width : kAnySize}, *response.add_inputs());
  for (const stored::Field& field : version.model.encoder->stored().fields()) {
    Describe(field.name(),
             field.type() == v1::NUMBER    ? "FP64"
             : field.type() == v1::BOOLEAN ? "BOOL"
                                           : "BYTES",
             {kAnySize}, *response.add_inputs());
  }
  const int64_t classes = version.info.classes_size();
  Describe("predict_proba", "FP32", {kAnySize, classes}, *response.add_outputs());
  Describe("predict", "BYTES", {kAnySize}, *response.add_outputs());
  Describe("classes", "BYTES", {classes}, *response.add_outputs());
}

}  // namespace

grpc::Status InferenceService::ServerReady(Context* context, const inference::ServerReadyRequest* /*request*/,
                                           inference::ServerReadyResponse* response) {
  return Visit(backend_, *context, MethodNamed("ServerReady")).Serve([&] {
    response->set_ready(true);
    return absl::OkStatus();
  });
}

grpc::Status InferenceService::ModelReady(Context* context, const inference::ModelReadyRequest* request,
                                          inference::ModelReadyResponse* response) {
  return Visit(backend_, *context, MethodNamed("ModelReady")).Serve([&] {
    response->set_ready(backend_.registry.Resolve(ReferenceOf(request->name(), request->version())).ok());
    return absl::OkStatus();
  });
}

grpc::Status InferenceService::ServerMetadata(Context* context,
                                              const inference::ServerMetadataRequest* /*request*/,
                                              inference::ServerMetadataResponse* response) {
  return Visit(backend_, *context, MethodNamed("ServerMetadata")).Serve([&] {
    response->set_name("scorenet");
    response->set_version(SCORENET_VERSION);
    return absl::OkStatus();
  });
}

grpc::Status InferenceService::ModelMetadata(Context* context, const inference::ModelMetadataRequest* request,
                                             inference::ModelMetadataResponse* response) {
  return Visit(backend_, *context, MethodNamed("ModelMetadata")).Serve([&] {
    ASSIGN_OR_RETURN(const VersionHandle version,
                     backend_.registry.Resolve(ReferenceOf(request->name(), request->version())));
    Describe(*version, *response);
    return absl::OkStatus();
  });
}

}  // namespace scorenet
