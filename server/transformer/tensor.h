#pragma once

#include <span>

#include "scorenet/stored/transformer.pb.h"
#include "server/base/matrix.h"

// Stored tensors, to and from floats.
namespace scorenet {

// The number of whole values that it holds.
size_t SizeOf(const stored::Tensor& tensor);

// Fills `values` with those from position `first` on.
void ReadValues(const stored::Tensor& tensor, size_t first, std::span<float> values);

// Appends in the tensor's own type.
void AppendValues(std::span<const float> values, stored::Tensor& tensor);

// Whether it is `size` finite values.
bool HoldsFinite(const stored::Tensor& tensor, size_t size);

// Rounds a FLOAT32 tensor to FLOAT16, which is finer than the types that training and serving compute in.
void Halve(stored::Tensor& tensor);

}  // namespace scorenet
