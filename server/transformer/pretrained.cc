#include "server/transformer/pretrained.h"

#include "server/base/limits.h"
#include "server/kernels/elementwise.h"
#include "server/transformer/tensor.h"

namespace scorenet {
namespace {

constexpr size_t kMaxWidth = 8'192;

bool HoldsFinite(const google::protobuf::RepeatedField<float>& values, size_t size) {
  return static_cast<size_t>(values.size()) == size && AllFinite({values.data(), size});
}

}  // namespace

LinearShape ShapeOfLinear(const stored::Pretrained& encoder, size_t position) {
  const size_t hidden = encoder.hidden();
  switch (position % kLinearsInBlock) {
    case kQueryKeyValue: return {3 * hidden, hidden};
    case kAttentionOutput: return {hidden, hidden};
    case kExpand: return {encoder.inner(), hidden};
    default: return {hidden, encoder.inner()};
  }
}

bool IsConsistent(const stored::Pretrained& encoder) {
  const size_t hidden = encoder.hidden();
  const size_t blocks = encoder.norms_size() / 2;
  const auto is_norm = [hidden](const stored::LayerNorm& norm) {
    return HoldsFinite(norm.gains(), hidden) && HoldsFinite(norm.shifts(), hidden);
  };
  bool holds = IsConsistent(encoder.subwords()) && encoder.heads() > 0 && hidden % encoder.heads() == 0 &&
               hidden / encoder.heads() >= 2 && encoder.inner() >= 2 &&
               std::max<size_t>(hidden, encoder.inner()) <= kMaxWidth && blocks >= 1 &&
               blocks <= limits::kLayers && encoder.norms_size() % 2 == 0 &&
               static_cast<size_t>(encoder.linears_size()) == blocks * kLinearsInBlock &&
               encoder.epsilon() >= 1e-30F && encoder.epsilon() <= 1 &&
               HoldsFinite(encoder.words(), encoder.subwords().pieces_size() * hidden) &&
               HoldsFinite(encoder.positions(), encoder.subwords().max_tokens() * hidden) &&
               is_norm(encoder.norm()) && std::ranges::all_of(encoder.norms(), is_norm);
  for (int i = 0; holds && i < encoder.linears_size(); ++i) {
    const LinearShape shape = ShapeOfLinear(encoder, i);
    holds = HoldsFinite(encoder.linears(i).weights(), shape.size()) &&
            HoldsFinite(encoder.linears(i).bias(), shape.outputs);
  }
  return holds;
}

}  // namespace scorenet
