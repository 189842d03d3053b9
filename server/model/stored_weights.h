#pragma once

#include "scorenet/stored/model.pb.h"
#include "server/base/status.h"
#include "server/network/network.h"

namespace scorenet {

// Weights to and from their stored form: row-major, without padding.

using StoredFloats = google::protobuf::RepeatedField<float>;

void SaveMatrix(const Matrix& matrix, StoredFloats& floats);
void SaveLayer(const Layer& layer, stored::Layer& saved);

// Each is false if the size is wrong or a weight is not finite.
bool LoadMatrix(const StoredFloats& floats, size_t rows, size_t cols, Matrix& matrix);
bool LoadLayer(const stored::Layer& saved, size_t dense, size_t sparse, Layer& layer);

}  // namespace scorenet
