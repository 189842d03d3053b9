#include "server/kernels/optimize.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "server/kernels/optimize.cc"
#include "hwy/foreach_target.h"
#include "server/kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace scorenet::HWY_NAMESPACE {
namespace {

template <typename D>
HWY_INLINE void StepAt(D d, const Step& step, const Parameters& p, size_t i) {
  auto direction = hn::Mul(hn::LoadU(d, p.gradient + i), hn::Set(d, step.gradient_scale));
  hn::StoreU(hn::Zero(d), d, p.gradient + i);
  if (step.adam) {
    const auto average = [&](float beta, hn::Vec<D> value, float* moment) HWY_ATTR {
      const auto next =
          hn::MulAdd(hn::Set(d, beta), hn::LoadU(d, moment), hn::Mul(hn::Set(d, 1 - beta), value));
      hn::StoreU(next, d, moment);
      return next;
    };
    const auto square = average(kBeta2, hn::Mul(direction, direction), p.square + i);
    direction =
        hn::Div(average(kBeta1, direction, p.mean + i), hn::Add(hn::Sqrt(square), hn::Set(d, kEpsilon)));
  }
  const auto shrunk = hn::Mul(hn::Set(d, step.shrink), hn::LoadU(d, p.weights + i));
  const auto moved = hn::NegMulAdd(hn::Set(d, step.rate), direction, shrunk);
  hn::StoreU(hn::Sub(moved, hn::Clamp(moved, hn::Set(d, -step.pull), hn::Set(d, step.pull))), d,
             p.weights + i);
}

// One field's rows are too few to start the hardware prefetcher, so prefetch about one field ahead. That may
// be past the array, which is harmless for a prefetch but undefined for a pointer, hence the integers.
HWY_INLINE void PrefetchNextField(const float* now) {
  constexpr uintptr_t kBytesAhead = 10'240;
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<uintptr_t>(now) + kBytesAhead), 0, 2);
}

// `step` and `p` are passed by value, so that the compiler knows that no store aliases them.
template <bool kPrefetchesNextField>
HWY_INLINE void StepAll(const Step step, const Parameters p, size_t count) {
  size_t i = 0;
  for (; i + kLanes <= count; i += kLanes) {
    if constexpr (kPrefetchesNextField) {
      PrefetchNextField(p.weights + i);
      PrefetchNextField(p.gradient + i);
      PrefetchNextField(p.mean + i);
      PrefetchNextField(p.square + i);
    }
    StepAt(Wide(), step, p, i);
  }
  for (; i < count; ++i) StepAt(Single(), step, p, i);
}

// Calls `body(k, v, offset)` for each of the vectors v that start at `column` in each row k.
template <size_t kVectors, bool kBackwards, typename D, typename Body>
HWY_INLINE void ForEachGroupVector(D d, const Reparameterization& basis, size_t column, const Body& body) {
  const size_t rows = basis.shares.size();
  for (size_t i = 0; i < rows; ++i) {
    const size_t k = kBackwards ? rows - 1 - i : i;
#pragma GCC unroll 8
    for (size_t v = 0; v < kVectors; ++v) body(k, v, k * basis.stride + column + v * hn::Lanes(d));
  }
}

}  // namespace

void OptimizeImpl(const Step& step, const Parameters& parameters, size_t count) {
  StepAll<true>(step, parameters, count);
}

void OptimizeRowsImpl(const Step& step, const Parameters& parameters, size_t stride,
                      std::span<const uint32_t> rows) {
  for (const uint32_t row : rows) StepAll<false>(step, parameters + row * stride, stride);
}

void WeightsFromFreeImpl(const Reparameterization& shared, const float* free, float* weights) {
  const Reparameterization basis = shared;
  ForColumnBlocks<4>(basis.stride, [&](auto d, auto vectors, size_t column) HWY_ATTR {
    const auto scale = hn::Set(d, basis.scale);
    hn::Vec<decltype(d)> base[vectors];
    for (auto& value : base) value = hn::Zero(d);
    ForEachGroupVector<vectors, false>(d, basis, column, [&](size_t k, size_t v, size_t at) HWY_ATTR {
      base[v] = hn::NegMulAdd(hn::Set(d, basis.shares[k]), hn::LoadU(d, free + at), base[v]);
    });
    ForEachGroupVector<vectors, false>(d, basis, column, [&](size_t, size_t v, size_t at) HWY_ATTR {
      const auto own = hn::Add(base[v], hn::LoadU(d, free + at));
      if (basis.ordered) base[v] = own;
      if (hn::Lanes(d) > 1) PrefetchNextField(weights + at);
      hn::StoreU(hn::Mul(own, scale), d, weights + at);
    });
  });
}

float GradientOfFreeImpl(const Reparameterization& shared, const float* free, float* gradient) {
  const Reparameterization basis = shared;
  float of_scale = 0;
  ForColumnBlocks<4>(basis.stride, [&](auto d, auto vectors, size_t column) HWY_ATTR {
    const auto scale = hn::Set(d, basis.scale);
    hn::Vec<decltype(d)> totals[vectors];
    hn::Vec<decltype(d)> products[vectors];
    for (size_t v = 0; v < decltype(vectors)::value; ++v) totals[v] = products[v] = hn::Zero(d);
    ForEachGroupVector<vectors, true>(d, basis, column, [&](size_t, size_t v, size_t at) HWY_ATTR {
      totals[v] = hn::Add(totals[v], hn::LoadU(d, gradient + at));
      if (basis.ordered) hn::StoreU(totals[v], d, gradient + at);
    });
    ForEachGroupVector<vectors, false>(d, basis, column, [&](size_t k, size_t v, size_t at) HWY_ATTR {
      const auto centred = hn::NegMulAdd(hn::Set(d, basis.shares[k]), totals[v], hn::LoadU(d, gradient + at));
      hn::StoreU(hn::Mul(centred, scale), d, gradient + at);
      products[v] = hn::MulAdd(centred, hn::LoadU(d, free + at), products[v]);
    });
    for (const auto& product : products) of_scale += hn::GetLane(hn::SumOfLanes(d, product));
  });
  return of_scale * basis.scale;
}

}  // namespace scorenet::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace scorenet {

HWY_EXPORT(OptimizeImpl);
void Optimize(const Step& step, const Parameters& parameters, size_t count) {
  HWY_DYNAMIC_DISPATCH(OptimizeImpl)(step, parameters, count);
}

HWY_EXPORT(OptimizeRowsImpl);
void OptimizeRows(const Step& step, const Parameters& parameters, size_t stride,
                  std::span<const uint32_t> rows) {
  HWY_DYNAMIC_DISPATCH(OptimizeRowsImpl)(step, parameters, stride, rows);
}

HWY_EXPORT(WeightsFromFreeImpl);
void WeightsFromFree(const Reparameterization& basis, const float* free, float* weights) {
  HWY_DYNAMIC_DISPATCH(WeightsFromFreeImpl)(basis, free, weights);
}

HWY_EXPORT(GradientOfFreeImpl);
float GradientOfFree(const Reparameterization& basis, const float* free, float* gradient) {
  return HWY_DYNAMIC_DISPATCH(GradientOfFreeImpl)(basis, free, gradient);
}

}  // namespace scorenet
#endif
