#include "server/kernels/transformer.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "server/kernels/transformer.cc"
#include "hwy/foreach_target.h"
#include "server/kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace scorenet::HWY_NAMESPACE {
namespace {

// Zeroes the lanes of the vector at `i` that are padding.
HWY_INLINE hn::Vec<Wide> Within(size_t width, size_t i, hn::Vec<Wide> vector) {
  return i + kLanes <= width ? vector
                             : hn::IfThenElseZero(hn::FirstN(Wide(), width - std::min(width, i)), vector);
}

// 2^x for x <= 0, within 3e-7 of it, in half the time of hn::Exp.
HWY_INLINE hn::Vec<Wide> Exp2(hn::Vec<Wide> x) {
  const Wide d;
  const hn::RebindToSigned<Wide> di;
  x = hn::Max(x, hn::Set(d, -100.0F));
  // Adding 1.5 * 2^23 rounds to a whole number, and leaves that in the low bits.
  const auto magic = hn::Set(d, 0x1.8p23F);
  const auto whole = hn::Add(x, magic);
  const auto fraction = hn::Sub(x, hn::Sub(whole, magic));
  auto power = hn::Set(d, 0.0013276471F);
#pragma GCC unroll 5
  for (const float coefficient : {0.0096755413F, 0.0555071327F, 0.2402211972F, 0.6931469671F, 1.0000000717F})
    power = hn::MulAdd(power, fraction, hn::Set(d, coefficient));
  return hn::BitCast(d, hn::Add(hn::BitCast(di, power), hn::ShiftLeft<23>(hn::BitCast(di, whole))));
}

// 1 - erf(z) = 1 / polynomial(z)^16 (Abramowitz and Stegun, 7.1.28), which needs no exponential.
template <bool kHasSlopes>
HWY_INLINE void GeluOfAll(size_t count, float* values, float* slopes) {
  const Wide d;
  const auto half = hn::Set(d, 0.5F);
  const auto root_half = hn::Set(d, std::numbers::sqrt2_v<float> / 2);
  for (size_t i = 0; i < count; i += kLanes) {
    const auto x = hn::Load(d, values + i);
    const auto z = hn::Min(hn::Mul(hn::Abs(x), root_half), hn::Set(d, 6.0F));
    auto polynomial = hn::Set(d, 0.0000430638F);
    auto derivative = hn::Zero(d);
#pragma GCC unroll 6
    for (const float coefficient :
         {0.0002765672F, 0.0001520143F, 0.0092705272F, 0.0422820123F, 0.0705230784F, 1.0F}) {
      if constexpr (kHasSlopes) derivative = hn::MulAdd(derivative, z, polynomial);
      polynomial = hn::MulAdd(polynomial, z, hn::Set(d, coefficient));
    }
    const auto inverse = hn::Div(hn::Set(d, 1.0F), polynomial);
    auto tail = inverse;
#pragma GCC unroll 4
    for (int squarings = 0; squarings < 4; ++squarings) tail = hn::Mul(tail, tail);
    const auto phi = hn::Add(half, hn::CopySignToAbs(hn::NegMulAdd(half, tail, half), x));
    hn::Store(hn::Mul(x, phi), d, values + i);
    if constexpr (kHasSlopes) {
      const auto density =
          hn::Mul(hn::Mul(tail, inverse), hn::Mul(derivative, hn::Set(d, 4 * std::numbers::sqrt2_v<float>)));
      hn::Store(hn::MulAdd(x, density, phi), d, slopes + i);
    }
  }
}

}  // namespace

void AddRowImpl(const float* addend, size_t count, float* values) {
  const Wide d;
  for (size_t i = 0; i < count; i += kLanes)
    hn::Store(hn::Add(hn::Load(d, values + i), hn::Load(d, addend + i)), d, values + i);
}

void MultiplyRowImpl(const float* factors, size_t count, float* values) {
  const Wide d;
  for (size_t i = 0; i < count; i += kLanes)
    hn::Store(hn::Mul(hn::Load(d, values + i), hn::Load(d, factors + i)), d, values + i);
}

float SumOfSquaresImpl(const float* values, size_t count) {
  const Wide d;
  auto sum = hn::Zero(d);
  for (size_t i = 0; i < count; i += kLanes)
    sum = hn::MulAdd(hn::Load(d, values + i), hn::Load(d, values + i), sum);
  return SumOf(sum);
}

float NormalizeImpl(const LayerNorm& norm, float* values, float* standardized) {
  const Wide d;
  const size_t width = norm.gains.cols();
  const size_t count = Padded(width);
  auto sum = hn::Zero(d);
  for (size_t i = 0; i < count; i += kLanes) sum = hn::Add(sum, hn::Load(d, values + i));
  const auto mean = hn::Set(d, SumOf(sum) / static_cast<float>(width));
  const auto centred = [&](size_t i)
                           HWY_ATTR { return Within(width, i, hn::Sub(hn::Load(d, values + i), mean)); };
  auto squares = hn::Zero(d);
  for (size_t i = 0; i < count; i += kLanes) squares = hn::MulAdd(centred(i), centred(i), squares);
  const float inverse_deviation = 1 / std::sqrt(SumOf(squares) / static_cast<float>(width) + norm.epsilon);
  const float* gains = norm.gains.data();
  const float* shifts = norm.shifts.data();
  for (size_t i = 0; i < count; i += kLanes) {
    const auto z = hn::Mul(centred(i), hn::Set(d, inverse_deviation));
    if (standardized != nullptr) hn::Store(z, d, standardized + i);
    hn::Store(hn::MulAdd(z, hn::Load(d, gains + i), hn::Load(d, shifts + i)), d, values + i);
  }
  return inverse_deviation;
}

void NormalizeBackwardImpl(const LayerNorm& norm, const float* standardized, float inverse_deviation,
                           float* gradient) {
  const Wide d;
  const size_t width = norm.gains.cols();
  const size_t count = Padded(width);
  const float* gains = norm.gains.data();
  const auto scaled = [&](size_t i)
                          HWY_ATTR { return hn::Mul(hn::Load(d, gradient + i), hn::Load(d, gains + i)); };
  auto sum = hn::Zero(d);
  auto products = hn::Zero(d);
  for (size_t i = 0; i < count; i += kLanes) {
    sum = hn::Add(sum, scaled(i));
    products = hn::MulAdd(scaled(i), hn::Load(d, standardized + i), products);
  }
  const auto mean = hn::Set(d, SumOf(sum) / static_cast<float>(width));
  const auto slope = hn::Set(d, SumOf(products) / static_cast<float>(width));
  for (size_t i = 0; i < count; i += kLanes) {
    const auto rest = hn::NegMulAdd(slope, hn::Load(d, standardized + i), hn::Sub(scaled(i), mean));
    hn::Store(Within(width, i, hn::Mul(rest, hn::Set(d, inverse_deviation))), d, gradient + i);
  }
}

void GeluImpl(size_t count, float* values, float* slopes) {
  slopes != nullptr ? GeluOfAll<true>(count, values, slopes) : GeluOfAll<false>(count, values, slopes);
}

void SoftmaxColumnsImpl(float scale, Matrix& scores) {
  const Wide d;
  const size_t stride = scores.stride();
  const auto factor = hn::Set(d, scale * std::numbers::log2e_v<float>);
  for (size_t column = 0; column < stride; column += kLanes) {
    float* const first = scores.data() + column;
    const size_t end = scores.rows() * stride;
    auto top = hn::Load(d, first);
    for (size_t i = 0; i < end; i += stride) top = hn::Max(top, hn::Load(d, first + i));
    top = hn::Mul(top, factor);
    auto sum = hn::Zero(d);
    for (size_t i = 0; i < end; i += stride) {
      const auto power = Exp2(hn::MulSub(hn::Load(d, first + i), factor, top));
      sum = hn::Add(sum, power);
      hn::Store(power, d, first + i);
    }
    const auto inverse = hn::Div(hn::Set(d, 1.0F), sum);
    for (size_t i = 0; i < end; i += stride)
      hn::Store(hn::Mul(hn::Load(d, first + i), inverse), d, first + i);
  }
}

void SoftmaxColumnsBackwardImpl(float scale, const Matrix& probabilities, Matrix& gradient) {
  const Wide d;
  const size_t stride = gradient.stride();
  const size_t end = gradient.rows() * stride;
  const float* p = probabilities.data();
  float* g = gradient.data();
  for (size_t column = 0; column < stride; column += kLanes) {
    auto mean = hn::Zero(d);
    for (size_t i = column; i < end; i += stride)
      mean = hn::MulAdd(hn::Load(d, p + i), hn::Load(d, g + i), mean);
    for (size_t i = column; i < end; i += stride)
      hn::Store(hn::Mul(hn::Mul(hn::Load(d, p + i), hn::Set(d, scale)), hn::Sub(hn::Load(d, g + i), mean)), d,
                g + i);
  }
}

}  // namespace scorenet::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace scorenet {

HWY_EXPORT(AddRowImpl);
void AddRow(const float* addend, size_t count, float* values) {
  HWY_DYNAMIC_DISPATCH(AddRowImpl)(addend, count, values);
}

HWY_EXPORT(MultiplyRowImpl);
void MultiplyRow(const float* factors, size_t count, float* values) {
  HWY_DYNAMIC_DISPATCH(MultiplyRowImpl)(factors, count, values);
}

HWY_EXPORT(SumOfSquaresImpl);
float SumOfSquares(const float* values, size_t count) {
  return HWY_DYNAMIC_DISPATCH(SumOfSquaresImpl)(values, count);
}

HWY_EXPORT(NormalizeImpl);
float Normalize(const LayerNorm& norm, float* values, float* standardized) {
  return HWY_DYNAMIC_DISPATCH(NormalizeImpl)(norm, values, standardized);
}

HWY_EXPORT(NormalizeBackwardImpl);
void NormalizeBackward(const LayerNorm& norm, const float* standardized, float inverse_deviation,
                       float* gradient) {
  HWY_DYNAMIC_DISPATCH(NormalizeBackwardImpl)(norm, standardized, inverse_deviation, gradient);
}

HWY_EXPORT(GeluImpl);
void Gelu(size_t count, float* values, float* slopes) {
  HWY_DYNAMIC_DISPATCH(GeluImpl)(count, values, slopes);
}

HWY_EXPORT(SoftmaxColumnsImpl);
void SoftmaxColumns(float scale, Matrix& scores) { HWY_DYNAMIC_DISPATCH(SoftmaxColumnsImpl)(scale, scores); }

HWY_EXPORT(SoftmaxColumnsBackwardImpl);
void SoftmaxColumnsBackward(float scale, const Matrix& probabilities, Matrix& gradient) {
  HWY_DYNAMIC_DISPATCH(SoftmaxColumnsBackwardImpl)(scale, probabilities, gradient);
}

}  // namespace scorenet
#endif
