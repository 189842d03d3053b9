#pragma once

#include "inference/inference.pb.h"
#include "server/base/status.h"

// The REST form of the Open Inference Protocol, with its binary tensor extension.
namespace scorenet {

// The header that says where the JSON of a body ends, and its binary tensors start.
constexpr std::string_view kJsonLengthHeader = "Inference-Header-Content-Length";

// `json_length` is that header's value, or "". The request is made to ask for raw outputs.
absl::Status ReadInferRequest(const std::string& body, std::string_view json_length,
                              inference::ModelInferRequest& request);

struct InferBody {
  std::string json;
  // The outputs that the request asked to have as binary data.
  std::string binary;
};
InferBody WriteInferResponse(const inference::ModelInferRequest& request,
                             const inference::ModelInferResponse& response);

// Protobuf's JSON would put the shapes' sizes in quotes.
std::string MetadataJson(const inference::ModelMetadataResponse& response);

}  // namespace scorenet
