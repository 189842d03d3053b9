#include "server/transformer/tensor.h"

#include <array>
#include <cstring>

#include "server/kernels/elementwise.h"
#include "server/kernels/precision.h"

namespace scorenet {
namespace {

size_t ValueBytes(const stored::Tensor& tensor) { return tensor.type() == stored::Tensor::FLOAT32 ? 4 : 2; }

template <typename Visit>
void ForEachRun(const stored::Tensor& tensor, const Visit& visit) {
  std::array<float, 4096> storage{};
  for (size_t first = 0; first < SizeOf(tensor); first += storage.size()) {
    const std::span values(storage.data(), std::min(storage.size(), SizeOf(tensor) - first));
    ReadValues(tensor, first, values);
    visit(values);
  }
}

}  // namespace

size_t SizeOf(const stored::Tensor& tensor) { return tensor.values().size() / ValueBytes(tensor); }

void ReadValues(const stored::Tensor& tensor, size_t first, std::span<float> values) {
  const char* bytes = tensor.values().data() + first * ValueBytes(tensor);
  const auto* halves = reinterpret_cast<const uint16_t*>(bytes);
  switch (tensor.type()) {
    case stored::Tensor::FLOAT16: return FromFloat16(halves, values.size(), values.data());
    case stored::Tensor::BFLOAT16: return FromBfloat16(halves, values.size(), values.data());
    default: std::memcpy(values.data(), bytes, values.size_bytes());
  }
}

void AppendValues(std::span<const float> values, stored::Tensor& tensor) {
  std::string& all = *tensor.mutable_values();
  const size_t first = all.size();
  all.resize(first + values.size() * ValueBytes(tensor));
  auto* halves = reinterpret_cast<uint16_t*>(all.data() + first);
  switch (tensor.type()) {
    case stored::Tensor::FLOAT16: return ToFloat16(values.data(), values.size(), halves);
    case stored::Tensor::BFLOAT16: return ToBfloat16(values.data(), values.size(), halves);
    default: std::memcpy(all.data() + first, values.data(), values.size_bytes());
  }
}

bool HoldsFinite(const stored::Tensor& tensor, size_t size) {
  bool holds = stored::Tensor::Type_IsValid(tensor.type()) && SizeOf(tensor) == size;
  if (holds) ForEachRun(tensor, [&](std::span<const float> values) { holds = holds && AllFinite(values); });
  return holds;
}

void Halve(stored::Tensor& tensor) {
  if (tensor.type() != stored::Tensor::FLOAT32) return;
  stored::Tensor halved;
  halved.set_type(stored::Tensor::FLOAT16);
  halved.mutable_values()->reserve(tensor.values().size() / 2);
  ForEachRun(tensor, [&](std::span<const float> values) { AppendValues(values, halved); });
  tensor.Swap(&halved);
}

}  // namespace scorenet
