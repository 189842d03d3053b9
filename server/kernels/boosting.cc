#include "server/kernels/boosting.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "server/kernels/boosting.cc"
#include "hwy/foreach_target.h"
#include "server/kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace scorenet::HWY_NAMESPACE {

void SketchGradientsImpl(const Matrix& probabilities, const Matrix& answers, std::span<const float> weights,
                         const Matrix& sketch, GradientSums* sums) {
  const Wide d;
  const size_t stride = probabilities.stride();
  for (size_t row = 0; row < weights.size(); ++row) {
    const float* const own = probabilities.data(row);
    const float weight = weights[row];
    if (stride == 1) {
      sums[row] = {1, weight * *own * (1 - *own), {weight * (*answers.data(row) - *own), 0}};
      continue;
    }
    auto hessian = hn::Zero(d);
    auto first = hessian;
    auto second = hessian;
    for (size_t k = 0; k < probabilities.cols(); k += kLanes) {
      const auto p = hn::IfThenElseZero(hn::FirstN(d, probabilities.cols() - k), hn::Load(d, own + k));
      const auto residual = hn::Sub(hn::Load(d, answers.data(row) + k), p);
      hessian = hn::Add(hessian, hn::NegMulAdd(p, p, p));
      first = hn::MulAdd(residual, hn::Load(d, sketch.data(0) + k), first);
      second = hn::MulAdd(residual, hn::Load(d, sketch.data(1) + k), second);
    }
    sums[row] = {1, weight * SumOf(hessian), {weight * SumOf(first), weight * SumOf(second)}};
  }
}

void NewtonStepImpl(const Matrix& probabilities, const Matrix& answers, std::span<const float> weights,
                    std::span<const uint32_t> rows, float rate, float l2, float* step) {
  ForColumnBlocks<1>(probabilities.stride(), [&](auto d, auto /*vectors*/, size_t k) HWY_ATTR {
    auto gradient = hn::Zero(d);
    auto hessian = hn::Set(d, l2);
    for (const uint32_t row : k < probabilities.cols() ? rows : rows.first(0)) {
      const auto weight = hn::Set(d, weights[row]);
      const auto p = hn::LoadU(d, probabilities.data(row) + k);
      gradient = hn::MulAdd(weight, hn::Sub(hn::LoadU(d, answers.data(row) + k), p), gradient);
      hessian = hn::MulAdd(weight, hn::NegMulAdd(p, p, p), hessian);
    }
    // Newton's method overshoots where the probabilities are far off.
    const auto limit = hn::Set(d, 8.0F);
    hn::StoreU(hn::Mul(hn::Set(d, rate), hn::Clamp(hn::Div(gradient, hessian), hn::Neg(limit), limit)), d,
               step + k);
  });
}

void AddToRowsImpl(const float* step, std::span<const uint32_t> rows, Matrix& logits) {
  float* const all = logits.data();
  const size_t stride = logits.stride();
  ForColumnBlocks<1>(stride, [&](auto d, auto /*vectors*/, size_t k) HWY_ATTR {
    if (k >= logits.cols()) return;
    const auto own = hn::LoadU(d, step + k);
    for (const uint32_t row : rows)
      hn::StoreU(hn::Add(own, hn::LoadU(d, all + row * stride + k)), d, all + row * stride + k);
  });
}

}  // namespace scorenet::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace scorenet {

HWY_EXPORT(SketchGradientsImpl);
void SketchGradients(const Matrix& probabilities, const Matrix& answers, std::span<const float> weights,
                     const Matrix& sketch, GradientSums* sums) {
  HWY_DYNAMIC_DISPATCH(SketchGradientsImpl)(probabilities, answers, weights, sketch, sums);
}

HWY_EXPORT(NewtonStepImpl);
void NewtonStep(const Matrix& probabilities, const Matrix& answers, std::span<const float> weights,
                std::span<const uint32_t> rows, float rate, float l2, float* step) {
  HWY_DYNAMIC_DISPATCH(NewtonStepImpl)(probabilities, answers, weights, rows, rate, l2, step);
}

HWY_EXPORT(AddToRowsImpl);
void AddToRows(const float* step, std::span<const uint32_t> rows, Matrix& logits) {
  HWY_DYNAMIC_DISPATCH(AddToRowsImpl)(step, rows, logits);
}

}  // namespace scorenet
#endif
