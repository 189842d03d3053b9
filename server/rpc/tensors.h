#pragma once

#include "inference/inference.pb.h"
#include "server/table/table.h"

namespace scorenet {

// Replaces `table` with the request's input tensors, as vectors or as records.
absl::Status ReadTensors(const inference::ModelInferRequest& request, bool as_vectors, Table& table);

}  // namespace scorenet
