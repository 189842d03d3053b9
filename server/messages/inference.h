#pragma once

#include "inference/inference.pb.h"
#include "scorenet/v1/scorenet.pb.h"
#include "server/model/model.h"
#include "server/table/table.h"

namespace scorenet {

// Converts to and from the tensors of the Open Inference Protocol (KServe v2).

// Fills in the outputs that the request asks for, and the warnings. `scored` has numbered labels.
absl::Status WriteOutputs(const inference::ModelInferRequest& request, const Table& table,
                          const v1::PredictResponse& scored, inference::ModelInferResponse& response);

// Fills in the tensors that the model takes and gives.
void DescribeTensors(const Model& model, inference::ModelMetadataResponse& response);

// Replaces `table` with the request's input tensors, as vectors or as records.
absl::Status ReadTensors(const inference::ModelInferRequest& request, bool as_vectors, Table& table);

}  // namespace scorenet
