#include "server/kernels/elementwise.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "server/kernels/elementwise.cc"
#include "hwy/foreach_target.h"
#include "server/kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace scorenet::HWY_NAMESPACE {

void ActivateImpl(Activation activation, Matrix& values) {
  const Wide d;
  float* data = values.data();
  if (IsSigmoidOrTanh(activation)) return ApplySigmoidOrTanh(d, activation, data, values.size());
  for (size_t i = 0, size = values.size(); i < size; i += kLanes) {
    const auto value = hn::Load(d, data + i);
    StoreActivated<1>(d, &value, activation, data + i);
  }
}

void DropoutImpl(float keep, uint32_t seed, Matrix& values) {
  const Wide d;
  const hn::RebindToUnsigned<Wide> du;
  const hn::RebindToSigned<Wide> di;
  const auto threshold = hn::Set(di, static_cast<int32_t>(keep * 0x1p24F));
  const auto scale = hn::Set(d, 1 / keep);
  constexpr uint32_t kGolden = 0x9e3779b9;
  auto counter = hn::Mul(hn::Add(hn::Iota(du, 0), hn::Set(du, seed)), hn::Set(du, kGolden));
  float* data = values.data();
  for (size_t i = 0, size = values.size(); i < size; i += kLanes) {
    auto bits = hn::Mul(hn::Xor(counter, hn::ShiftRight<16>(counter)), hn::Set(du, 0x85ebca6bU));
    bits = hn::Mul(hn::Xor(bits, hn::ShiftRight<13>(bits)), hn::Set(du, 0xc2b2ae35U));
    const auto kept = hn::RebindMask(d, hn::Lt(hn::BitCast(di, hn::ShiftRight<8>(bits)), threshold));
    hn::Store(hn::IfThenElseZero(kept, hn::Mul(hn::Load(d, data + i), scale)), d, data + i);
    counter = hn::Add(counter, hn::Set(du, static_cast<uint32_t>(kGolden * kLanes)));
  }
}

void ActivationBackwardImpl(Activation activation, float keep, const Matrix& outputs, Matrix& gradient) {
  const Wide d;
  const auto one = hn::Set(d, 1.0F);
  const auto scale = hn::Set(d, 1 / keep);
  // A zero output was dropped, or is a ReLU that is off. Only tanh can give one otherwise.
  const bool zero_blocks = activation != Activation::kTanh || keep < 1;
  const float* output = outputs.data();
  float* data = gradient.data();
  for (size_t i = 0, size = gradient.size(); i < size; i += kLanes) {
    const auto y = hn::Mul(hn::Load(d, output + i), hn::Set(d, keep));
    auto slope = scale;
    if (activation == Activation::kSigmoid) slope = hn::Mul(slope, hn::Mul(y, hn::Sub(one, y)));
    if (activation == Activation::kTanh) slope = hn::Mul(slope, hn::NegMulAdd(y, y, one));
    if (zero_blocks) slope = hn::IfThenZeroElse(hn::Eq(y, hn::Zero(d)), slope);
    hn::Store(hn::Mul(hn::Load(d, data + i), slope), d, data + i);
  }
}

void RescaleImpl(const Activations& rows, const Activations& reference, Matrix& slopes) {
  ForColumnBlocks<1>(slopes.stride(), [&](auto d, auto /*vectors*/, size_t i) HWY_ATTR {
    const auto reference_sum = hn::LoadU(d, reference.sums.data() + i);
    const auto reference_output = hn::LoadU(d, reference.outputs.data() + i);
    for (size_t r = 0; r < slopes.rows(); ++r) {
      const auto run = hn::Sub(hn::LoadU(d, rows.sums.data(r) + i), reference_sum);
      const auto rise = hn::Sub(hn::LoadU(d, rows.outputs.data(r) + i), reference_output);
      // For a smaller change in the sum, the ratio is rounding noise and the unit contributes nothing.
      const auto ratio = hn::IfThenElseZero(hn::Gt(hn::Abs(run), hn::Set(d, 1e-6F)), hn::Div(rise, run));
      hn::StoreU(hn::Mul(hn::LoadU(d, slopes.data(r) + i), ratio), d, slopes.data(r) + i);
    }
  });
}

// With few classes most lanes of a row would idle, so the lanes run down the rows instead.
constexpr size_t kFewClasses = 12;

void SoftmaxOfFew(Matrix& values) {
  const Wide d;
  const size_t cols = values.cols();
  HWY_ALIGN float tile[kFewClasses][kLanes] = {};
  for (size_t first = 0; first < values.rows(); first += kLanes) {
    const size_t rows = std::min(kLanes, values.rows() - first);
    for (size_t r = 0; r < rows; ++r) {
      const float* row = values.data(first + r);
      for (size_t k = 0; k < cols; ++k) tile[k][r] = row[k];
    }
    auto top = hn::Load(d, tile[0]);
    for (size_t k = 1; k < cols; ++k) top = hn::Max(top, hn::Load(d, tile[k]));
    auto sum = hn::Zero(d);
    for (size_t k = 0; k < cols; ++k) {
      const auto power = hn::Exp(d, hn::Sub(hn::Load(d, tile[k]), top));
      hn::Store(power, d, tile[k]);
      sum = hn::Add(sum, power);
    }
    for (size_t k = 0; k < cols; ++k) hn::Store(hn::Div(hn::Load(d, tile[k]), sum), d, tile[k]);
    for (size_t r = 0; r < rows; ++r) {
      float* row = values.data(first + r);
      std::fill_n(row, kPadding, 0.0F);
      for (size_t k = 0; k < cols; ++k) row[k] = tile[k][r];
    }
  }
}

void SoftmaxImpl(Matrix& values) {
  if (values.cols() <= kFewClasses) return SoftmaxOfFew(values);
  const Wide d;
  const size_t stride = values.stride();
  for (size_t r = 0; r < values.rows(); ++r) {
    float* row = values.data(r);
    // Fill the padding with a value whose exp is exactly 0.
    std::fill(row + values.cols(), row + stride, std::numeric_limits<float>::lowest());
    auto top = hn::Load(d, row);
    for (size_t i = kLanes; i < stride; i += kLanes) top = hn::Max(top, hn::Load(d, row + i));
    top = hn::MaxOfLanes(d, top);
    auto sum = hn::Zero(d);
    for (size_t i = 0; i < stride; i += kLanes) {
      const auto power = hn::Exp(d, hn::Sub(hn::Load(d, row + i), top));
      hn::Store(power, d, row + i);
      sum = hn::Add(sum, power);
    }
    const auto scale = hn::Set(d, 1 / SumOf(sum));
    for (size_t i = 0; i < stride; i += kLanes) hn::Store(hn::Mul(hn::Load(d, row + i), scale), d, row + i);
  }
}

float LogSumExpImpl(const Matrix& values, size_t row) {
  const Wide d;
  const auto lowest = hn::Set(d, std::numeric_limits<float>::lowest());
  const auto load = [&](size_t i) HWY_ATTR {
    return hn::IfThenElse(hn::FirstN(d, std::min(kLanes, values.cols() - i)),
                          hn::Load(d, values.data(row) + i), lowest);
  };
  auto top = lowest;
  for (size_t i = 0; i < values.cols(); i += kLanes) top = hn::Max(top, load(i));
  top = hn::MaxOfLanes(d, top);
  auto sum = hn::Zero(d);
  for (size_t i = 0; i < values.cols(); i += kLanes) {
    const auto x = hn::Sub(load(i), top);
    // Exp alone would turn NaN into 0.
    sum = hn::Add(sum, hn::IfThenElse(hn::IsNaN(x), x, hn::Exp(d, x)));
  }
  return std::log(SumOf(sum)) + hn::GetLane(top);
}

void BlendImpl(float target_weight, float source_weight, const Matrix& source, Matrix& target) {
  const Wide d;
  const float* from = source.data();
  float* to = target.data();
  for (size_t i = 0, size = target.size(); i < size; i += kLanes) {
    const auto kept = hn::Mul(hn::Set(d, target_weight), hn::Load(d, to + i));
    hn::Store(hn::MulAdd(hn::Set(d, source_weight), hn::Load(d, from + i), kept), d, to + i);
  }
}

void SumRowsImpl(const Matrix& values, Matrix& sums) {
  sums.Resize(1, values.cols());
  ForColumnBlocks<8>(values.stride(), [&](auto d, auto vectors, size_t column) HWY_ATTR {
    hn::Vec<decltype(d)> totals[vectors];
    for (auto& total : totals) total = hn::Zero(d);
    for (size_t r = 0; r < values.rows(); ++r) {
#pragma GCC unroll 8
      for (size_t v = 0; v < decltype(vectors)::value; ++v) {
        totals[v] = hn::Add(totals[v], hn::LoadU(d, values.data(r) + column + v * hn::Lanes(d)));
      }
    }
    StoreActivated<vectors>(d, totals, Activation::kNone, sums.data() + column);
  });
}

bool StandardizeImpl(const Scaling& scaling, const float* source, size_t stride, Matrix& rows) {
  const auto run = [&](auto d) HWY_ATTR {
    // Local copies, so that the compiler knows that no store aliases them.
    const std::array<const float*, 4> by_column = {scaling.low.data(), scaling.high.data(),
                                                   scaling.shift.data(), scaling.scale.data()};
    const bool squash = scaling.squash;
    const size_t width = rows.stride();
    float* const end = rows.data(rows.rows());
    const float* from = source;
    // How far any value lies beyond its bounds.
    auto excess = hn::Zero(d);
    for (float* to = rows.data(); to != end; to += width, from += stride) {
      for (size_t i = 0; i < width; i += hn::Lanes(d)) {
        const auto load = [&](size_t which) HWY_ATTR { return hn::LoadU(d, by_column[which] + i); };
        const auto raw = hn::LoadU(d, from + i);
        excess = hn::Max(excess, hn::Max(hn::Sub(load(0), raw), hn::Sub(raw, load(1))));
        auto z = hn::Clamp(hn::Mul(hn::Sub(raw, load(2)), load(3)), hn::Set(d, -kClampLimit),
                           hn::Set(d, kClampLimit));
        if (squash) {
          const auto ratio = hn::Mul(z, hn::Set(d, 1 / kSoftClipLimit));
          z = hn::Div(z, hn::Sqrt(hn::MulAdd(ratio, ratio, hn::Set(d, 1.0F))));
        }
        hn::StoreU(z, d, to + i);
      }
    }
    return hn::AllFalse(d, hn::Gt(excess, hn::Zero(d)));
  };
  return rows.stride() == 1 ? run(Single()) : run(Wide());
}

void ScaleColumnsImpl(std::span<const float> slopes, std::span<const float> shifts, Matrix& values) {
  const Wide d;
  const size_t cols = slopes.size();
  for (size_t i = 0; cols == 1 && i < values.size(); i += kLanes) {
    hn::Store(hn::Add(hn::Mul(hn::Set(d, slopes[0]), hn::Load(d, values.data() + i)), hn::Set(d, shifts[0])),
              d, values.data() + i);
  }
  for (size_t r = 0; cols > 1 && r < values.rows(); ++r) {
    float* row = values.data(r);
    size_t k = 0;
    for (; k + kLanes <= cols; k += kLanes)
      hn::Store(hn::Add(hn::Mul(hn::LoadU(d, &slopes[k]), hn::Load(d, row + k)), hn::LoadU(d, &shifts[k])), d,
                row + k);
    for (; k < cols; ++k) row[k] = slopes[k] * row[k] + shifts[k];
  }
}

void LogisticPairsImpl(const Matrix& logits, float* pairs) {
  const Wide d;
  for (size_t i = 0; i < logits.rows(); i += kLanes) {
    const auto x = hn::Load(d, logits.data() + i);
    HWY_ALIGN float both[2 * kLanes];
    hn::StoreInterleaved2(Sigmoid(d, hn::Neg(x)), Sigmoid(d, x), d, both);
    std::copy_n(both, 2 * std::min(kLanes, logits.rows() - i), pairs + 2 * i);
  }
}

bool AllFiniteImpl(std::span<const float> values) {
  const Wide d;
  size_t i = 0;
  for (; i + kLanes <= values.size(); i += kLanes) {
    if (!hn::AllTrue(d, hn::IsFinite(hn::LoadU(d, &values[i])))) return false;
  }
  for (; i < values.size(); ++i) {
    if (!std::isfinite(values[i])) return false;
  }
  return true;
}

}  // namespace scorenet::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace scorenet {

HWY_EXPORT(ActivateImpl);
void Activate(Activation activation, Matrix& values) {
  HWY_DYNAMIC_DISPATCH(ActivateImpl)(activation, values);
}

HWY_EXPORT(DropoutImpl);
void Dropout(float keep, uint32_t seed, Matrix& values) {
  HWY_DYNAMIC_DISPATCH(DropoutImpl)(keep, seed, values);
}

HWY_EXPORT(ActivationBackwardImpl);
void ActivationBackward(Activation activation, float keep, const Matrix& outputs, Matrix& gradient) {
  HWY_DYNAMIC_DISPATCH(ActivationBackwardImpl)(activation, keep, outputs, gradient);
}

HWY_EXPORT(RescaleImpl);
void Rescale(const Activations& rows, const Activations& reference, Matrix& slopes) {
  HWY_DYNAMIC_DISPATCH(RescaleImpl)(rows, reference, slopes);
}

HWY_EXPORT(SoftmaxImpl);
void Softmax(Matrix& values) { HWY_DYNAMIC_DISPATCH(SoftmaxImpl)(values); }

HWY_EXPORT(LogSumExpImpl);
float LogSumExp(const Matrix& values, size_t row) { return HWY_DYNAMIC_DISPATCH(LogSumExpImpl)(values, row); }

HWY_EXPORT(BlendImpl);
void Blend(float target_weight, float source_weight, const Matrix& source, Matrix& target) {
  HWY_DYNAMIC_DISPATCH(BlendImpl)(target_weight, source_weight, source, target);
}

HWY_EXPORT(SumRowsImpl);
void SumRows(const Matrix& values, Matrix& sums) { HWY_DYNAMIC_DISPATCH(SumRowsImpl)(values, sums); }

HWY_EXPORT(StandardizeImpl);
bool Standardize(const Scaling& scaling, const float* source, size_t stride, Matrix& rows) {
  return HWY_DYNAMIC_DISPATCH(StandardizeImpl)(scaling, source, stride, rows);
}

HWY_EXPORT(ScaleColumnsImpl);
void ScaleColumns(std::span<const float> slopes, std::span<const float> shifts, Matrix& values) {
  HWY_DYNAMIC_DISPATCH(ScaleColumnsImpl)(slopes, shifts, values);
}

HWY_EXPORT(LogisticPairsImpl);
void LogisticPairs(const Matrix& logits, float* pairs) {
  HWY_DYNAMIC_DISPATCH(LogisticPairsImpl)(logits, pairs);
}

HWY_EXPORT(AllFiniteImpl);
bool AllFinite(std::span<const float> values) { return HWY_DYNAMIC_DISPATCH(AllFiniteImpl)(values); }

}  // namespace scorenet
#endif
