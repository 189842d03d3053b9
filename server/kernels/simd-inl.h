// What the kernels share. Highway includes this once for each target, hence the toggling guard.
#if defined(SCORENET_KERNELS_SIMD_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef SCORENET_KERNELS_SIMD_INL_H_
#undef SCORENET_KERNELS_SIMD_INL_H_
#else
#define SCORENET_KERNELS_SIMD_INL_H_
#endif

#include <type_traits>

#include "hwy/contrib/math/math-inl.h"
#include "hwy/highway.h"
#include "server/kernels/elementwise.h"

HWY_BEFORE_NAMESPACE();
namespace scorenet::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Wide = hn::CappedTag<float, kPadding>;
using Single = hn::CappedTag<float, 1>;
constexpr size_t kLanes = hn::MaxLanes(Wide());

template <size_t N>
using Count = std::integral_constant<size_t, N>;

// Splits the `width` floats of a padded row into blocks of 8, 4, 2 or 1 SIMD vectors, the widest that fits up
// to kMaxVectors, and calls `block(tag, Count<vectors>, first_column)` for each.
template <size_t kMaxVectors, typename Block>
HWY_INLINE void ForColumnBlocks(size_t width, const Block& block) {
  if (width == 1) return block(Single(), Count<1>(), size_t{0});
  size_t column = 0;
  const auto cover = [&](auto vectors) HWY_ATTR {
    if constexpr (vectors <= kMaxVectors) {
      for (; column + vectors * kLanes <= width; column += vectors * kLanes) block(Wide(), vectors, column);
    }
  };
  cover(Count<8>());
  cover(Count<4>());
  cover(Count<2>());
  cover(Count<1>());
}

template <typename D>
HWY_INLINE hn::Vec<D> Sigmoid(D d, hn::Vec<D> x) {
  // Beyond this, exp overflows a float.
  const auto limit = hn::Set(d, 87.0F);
  const auto one = hn::Set(d, 1.0F);
  return hn::Div(one, hn::Add(one, hn::Exp(d, hn::Min(hn::Neg(x), limit))));
}

// Sigmoid and tanh are too long to inline into every tile; they run here while the tile is still in L1.
template <typename D>
HWY_NOINLINE void ApplySigmoidOrTanh(D d, Activation activation, float* values, size_t count) {
  for (size_t i = 0; i < count; i += hn::Lanes(d)) {
    const auto x = hn::LoadU(d, values + i);
    const auto limit = hn::Set(d, 10.0F);  // from here tanh rounds to 1 in a float
    hn::StoreU(
        activation == Activation::kSigmoid ? Sigmoid(d, x) : hn::Tanh(d, hn::Clamp(x, hn::Neg(limit), limit)),
        d, values + i);
  }
}

template <size_t kVectors, typename D>
HWY_INLINE void StoreActivated(D d, const hn::Vec<D>* sums, Activation activation, float* out) {
#pragma GCC unroll 8
  for (size_t v = 0; v < kVectors; ++v) {
    const auto value = activation == Activation::kRelu ? hn::Max(hn::Zero(d), sums[v]) : sums[v];
    hn::StoreU(value, d, out + v * hn::Lanes(d));
  }
}

HWY_INLINE bool IsSigmoidOrTanh(Activation activation) { return activation > Activation::kRelu; }

HWY_INLINE float SumOf(hn::Vec<Wide> vector) { return hn::GetLane(hn::SumOfLanes(Wide(), vector)); }

}  // namespace scorenet::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
