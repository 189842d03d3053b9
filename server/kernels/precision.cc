#include "server/kernels/precision.h"

#include <algorithm>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "server/kernels/precision.cc"
#include "hwy/foreach_target.h"
#include "server/kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace scorenet::HWY_NAMESPACE {
namespace {

template <typename Body>
HWY_INLINE void ForEachVector(size_t count, const Body& body) {
  size_t i = 0;
  for (; i + kLanes <= count; i += kLanes) body(Wide(), i);
  for (; i < count; ++i) body(Single(), i);
}

}  // namespace

void ToBfloat16Impl(const float* values, size_t count, uint16_t* halves) {
  ForEachVector(count, [&](auto d, size_t i) HWY_ATTR {
    const hn::RebindToUnsigned<decltype(d)> du;
    const hn::Rebind<uint16_t, decltype(d)> narrow;
    const auto rounded = hn::Add(hn::BitCast(du, hn::LoadU(d, values + i)), hn::Set(du, 0x8000));
    hn::StoreU(hn::TruncateTo(narrow, hn::ShiftRight<16>(rounded)), narrow, halves + i);
  });
}

void FromBfloat16Impl(const uint16_t* halves, size_t count, float* values) {
  ForEachVector(count, [&](auto d, size_t i) HWY_ATTR {
    const hn::RebindToUnsigned<decltype(d)> du;
    const hn::Rebind<uint16_t, decltype(d)> narrow;
    hn::StoreU(hn::BitCast(d, hn::ShiftLeft<16>(hn::PromoteTo(du, hn::LoadU(narrow, halves + i)))), d,
               values + i);
  });
}

void ToFloat16Impl(const float* values, size_t count, uint16_t* halves) {
  ForEachVector(count, [&](auto d, size_t i) HWY_ATTR {
    const hn::Rebind<hwy::float16_t, decltype(d)> narrow;
    const auto limit = hn::Set(d, 65'504.0F);
    hn::StoreU(hn::DemoteTo(narrow, hn::Clamp(hn::LoadU(d, values + i), hn::Neg(limit), limit)), narrow,
               reinterpret_cast<hwy::float16_t*>(halves + i));
  });
}

void FromFloat16Impl(const uint16_t* halves, size_t count, float* values) {
  ForEachVector(count, [&](auto d, size_t i) HWY_ATTR {
    const hn::Rebind<hwy::float16_t, decltype(d)> narrow;
    hn::StoreU(hn::PromoteTo(d, hn::LoadU(narrow, reinterpret_cast<const hwy::float16_t*>(halves + i))), d,
               values + i);
  });
}

RowScale QuantizeImpl(const float* values, size_t count, uint8_t* codes) {
  const Wide d;
  const hn::Rebind<uint8_t, Wide> narrow;
  auto lows = hn::Zero(d);
  auto highs = hn::Zero(d);
  for (size_t i = 0; i < count; i += kLanes) {
    lows = hn::Min(lows, hn::Load(d, values + i));
    highs = hn::Max(highs, hn::Load(d, values + i));
  }
  const float lowest = hn::GetLane(hn::MinOfLanes(d, lows));
  const float step = std::max(hn::GetLane(hn::MaxOfLanes(d, highs)) - lowest, 1e-20F) / 255;
  // 0 gets a code of its own, as most of GELU's outputs are near it and would all be rounded the same way.
  const float zero = std::nearbyint(-lowest / step);
  const auto scale = hn::Set(d, 1 / step);
  for (size_t i = 0; i < count; i += kLanes) {
    const auto code = hn::NearestInt(hn::MulAdd(hn::Load(d, values + i), scale, hn::Set(d, zero)));
    hn::StoreU(hn::DemoteTo(narrow, code), narrow, codes + i);
  }
  return {-zero * step, step};
}

void DequantizeImpl(RowScale row, const ColumnScales& columns, float* sums) {
  const Wide d;
  const hn::RebindToSigned<Wide> di;
  const float* steps = columns.steps.data();
  const float* totals = columns.totals.data();
  for (size_t i = 0, count = columns.steps.size(); i < count; i += kLanes) {
    const auto sum = hn::ConvertTo(d, hn::BitCast(di, hn::Load(d, sums + i)));
    const auto offset = hn::Mul(hn::Set(d, row.low), hn::Load(d, totals + i));
    hn::Store(hn::MulAdd(hn::Mul(sum, hn::Set(d, row.step)), hn::Load(d, steps + i), offset), d, sums + i);
  }
}

}  // namespace scorenet::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace scorenet {

HWY_EXPORT(ToBfloat16Impl);
void ToBfloat16(const float* values, size_t count, uint16_t* halves) {
  HWY_DYNAMIC_DISPATCH(ToBfloat16Impl)(values, count, halves);
}

HWY_EXPORT(FromBfloat16Impl);
void FromBfloat16(const uint16_t* halves, size_t count, float* values) {
  HWY_DYNAMIC_DISPATCH(FromBfloat16Impl)(halves, count, values);
}

HWY_EXPORT(ToFloat16Impl);
void ToFloat16(const float* values, size_t count, uint16_t* halves) {
  HWY_DYNAMIC_DISPATCH(ToFloat16Impl)(values, count, halves);
}

HWY_EXPORT(FromFloat16Impl);
void FromFloat16(const uint16_t* halves, size_t count, float* values) {
  HWY_DYNAMIC_DISPATCH(FromFloat16Impl)(halves, count, values);
}

HWY_EXPORT(QuantizeImpl);
RowScale Quantize(const float* values, size_t count, uint8_t* codes) {
  return HWY_DYNAMIC_DISPATCH(QuantizeImpl)(values, count, codes);
}

HWY_EXPORT(DequantizeImpl);
void Dequantize(RowScale row, const ColumnScales& columns, float* sums) {
  HWY_DYNAMIC_DISPATCH(DequantizeImpl)(row, columns, sums);
}

}  // namespace scorenet
#endif
