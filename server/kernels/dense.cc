#include "server/kernels/dense.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "server/kernels/dense.cc"
#include "hwy/foreach_target.h"
#include "server/kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace scorenet::HWY_NAMESPACE {
namespace {

// 6 rows x 2 vectors = 12 accumulators, leaving 4 of AVX2's 16 registers for operands. AVX-512 has 32.
constexpr size_t kTileRows = 6;
constexpr size_t kTileVectors = kLanes == 16 ? 4 : 2;

// A block of the columns of `b`, in place or packed.
struct Columns {
  const float* data;
  size_t stride;
  size_t first;
};

template <size_t kRows, size_t kVectors, typename D>
HWY_INLINE void Tile(D d, const Product& p, size_t row, Columns columns) {
  const size_t lanes = hn::Lanes(d);
  hn::Vec<D> sums[kRows][kVectors];
#pragma GCC unroll 8
  for (size_t v = 0; v < kVectors; ++v) {
    const auto bias = p.bias != nullptr ? hn::LoadU(d, p.bias + columns.first + v * lanes) : hn::Zero(d);
#pragma GCC unroll 12
    for (size_t r = 0; r < kRows; ++r) sums[r][v] = bias;
  }
  const float* a = p.a + row * p.a_row_step;
  const float* b = columns.data;
  for (size_t k = 0; k < p.depth; ++k, a += p.a_depth_step, b += columns.stride) {
#pragma GCC unroll 12
    for (size_t r = 0; r < kRows; ++r) {
      const auto input = hn::Set(d, a[r * p.a_row_step]);
#pragma GCC unroll 8
      for (size_t v = 0; v < kVectors; ++v)
        sums[r][v] = hn::MulAdd(input, hn::LoadU(d, b + v * lanes), sums[r][v]);
    }
  }
  float* c = p.c + row * p.width + columns.first;
#pragma GCC unroll 12
  for (size_t r = 0; r < kRows; ++r) StoreActivated<kVectors>(d, sums[r], p.activation, c + r * p.width);
  if (!IsSigmoidOrTanh(p.activation)) return;
  for (size_t r = 0; r < kRows; ++r) ApplySigmoidOrTanh(d, p.activation, c + r * p.width, kVectors * lanes);
}

// Rows of `b` that are far apart share few cache sets and defeat the prefetcher. Where many tiles will read a
// block of its columns, a contiguous copy repays its cost, as long as it fits the L2 cache.
bool IsWorthPacking(const Product& p) {
  return p.rows >= 48 && p.b_stride >= 128 && p.depth >= 128 && p.depth <= 4096;
}

template <size_t kVectors, typename D>
HWY_INLINE const float* PackColumns(D d, const float* b, size_t stride, size_t depth) {
  thread_local Array<float> packed;
  packed.resize(depth * kVectors * hn::Lanes(d));
  float* next = packed.data();
  for (size_t k = 0; k < depth; ++k, b += stride) {
#pragma GCC unroll 8
    for (size_t v = 0; v < kVectors; ++v, next += hn::Lanes(d))
      hn::Store(hn::LoadU(d, b + v * hn::Lanes(d)), d, next);
  }
  return packed.data();
}

// `p` is passed by value, so that the compiler knows that no store aliases it.
HWY_NOINLINE void Compute(const Product p) {
  const size_t paired_rows = p.rows & ~size_t{1};
  ForColumnBlocks<kTileVectors>(p.width, [&](auto d, auto vectors, size_t column) HWY_ATTR {
    Columns b{p.b + column, p.b_stride, column};
    if (IsWorthPacking(p))
      b = {PackColumns<vectors>(d, b.data, b.stride, p.depth), vectors * hn::Lanes(d), column};
    size_t row = 0;
    // Six accumulators are too few to hide the latency of a multiply-add, so use twelve.
    if constexpr (vectors == 1) {
      for (; row + 2 * kTileRows <= paired_rows; row += 2 * kTileRows) Tile<2 * kTileRows, 1>(d, p, row, b);
    }
    for (; row + kTileRows <= paired_rows; row += kTileRows) Tile<kTileRows, vectors>(d, p, row, b);
    if (paired_rows - row == 4) Tile<4, vectors>(d, p, row, b);
    if (paired_rows - row == 2) Tile<2, vectors>(d, p, row, b);
  });
  if (paired_rows == p.rows) return;
  // A lone row needs 8 accumulators of its own to hide the latency of a multiply-add.
  ForColumnBlocks<8>(p.width, [&](auto d, auto vectors, size_t column) HWY_ATTR {
    Tile<1, vectors>(d, p, paired_rows, {p.b + column, p.b_stride, column});
  });
}

// A single output: its weights are contiguous, so the lanes run along the inputs instead.
void Dots(const Matrix& inputs, const float* weights, float bias, float* outputs) {
  const Wide d;
  for (size_t row = 0; row < inputs.rows(); ++row) {
    const float* input = inputs.data(row);
    auto sum = hn::Zero(d);
    for (size_t k = 0; k < inputs.stride(); k += kLanes) {
      sum = hn::MulAdd(hn::LoadU(d, input + k), hn::LoadU(d, weights + k), sum);
    }
    outputs[row] = SumOf(sum) + bias;
  }
}

}  // namespace

void MultiplyStridedImpl(const Product& product) { Compute(product); }

void MultiplyImpl(const Matrix& inputs, const Matrix& weights, const Matrix* bias, Activation activation,
                  Matrix& outputs) {
  outputs.Reshape(inputs.rows(), weights.cols());
  if (weights.cols() == 1 && inputs.cols() > 1 && activation == Activation::kNone) {
    return Dots(inputs, weights.data(), bias != nullptr ? *bias->data() : 0, outputs.data());
  }
  Compute({inputs.data(), inputs.stride(), 1, weights.data(), weights.stride(), outputs.data(), inputs.rows(),
           inputs.cols(), weights.stride(), bias != nullptr ? bias->data() : nullptr, activation});
}

void MultiplyTransposedImpl(const Matrix& inputs, const Matrix& gradient, Matrix& product) {
  product.Resize(inputs.cols(), gradient.cols());
  // One column is laid out like one row, so swapping the operands fills the lanes.
  const Matrix& a = gradient.cols() == 1 ? gradient : inputs;
  const Matrix& b = gradient.cols() == 1 ? inputs : gradient;
  Compute({a.data(), 1, a.stride(), b.data(), b.stride(), product.data(), a.cols(), a.rows(), b.stride()});
  std::fill(product.data(product.rows()), product.data() + product.size(), 0.0F);
}

void TransposeStridedImpl(const float* source, size_t stride, Matrix& target) {
  const size_t rows = target.cols();
  const size_t cols = target.rows();
  size_t row = 0;
#if HWY_TARGET != HWY_SCALAR
  const hn::FixedTag<float, 4> d;
  for (; row + 4 <= rows && cols % 4 == 0; row += 4) {
    for (size_t column = 0; column < cols; column += 4) {
      const auto load = [&](size_t r) HWY_ATTR { return hn::LoadU(d, source + (row + r) * stride + column); };
      const auto low_even = hn::InterleaveLower(d, load(0), load(2));
      const auto low_odd = hn::InterleaveLower(d, load(1), load(3));
      const auto high_even = hn::InterleaveUpper(d, load(0), load(2));
      const auto high_odd = hn::InterleaveUpper(d, load(1), load(3));
      hn::StoreU(hn::InterleaveLower(d, low_even, low_odd), d, target.data(column) + row);
      hn::StoreU(hn::InterleaveUpper(d, low_even, low_odd), d, target.data(column + 1) + row);
      hn::StoreU(hn::InterleaveLower(d, high_even, high_odd), d, target.data(column + 2) + row);
      hn::StoreU(hn::InterleaveUpper(d, high_even, high_odd), d, target.data(column + 3) + row);
    }
  }
#endif
  for (; row < rows; ++row) {
    for (size_t column = 0; column < cols; ++column) target[column][row] = source[row * stride + column];
  }
}

}  // namespace scorenet::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace scorenet {

HWY_EXPORT(MultiplyImpl);
void Multiply(const Matrix& inputs, const Matrix& weights, const Matrix* bias, Activation activation,
              Matrix& outputs) {
  HWY_DYNAMIC_DISPATCH(MultiplyImpl)(inputs, weights, bias, activation, outputs);
}

HWY_EXPORT(MultiplyTransposedImpl);
void MultiplyTransposed(const Matrix& inputs, const Matrix& gradient, Matrix& product) {
  HWY_DYNAMIC_DISPATCH(MultiplyTransposedImpl)(inputs, gradient, product);
}

HWY_EXPORT(MultiplyStridedImpl);
void MultiplyStrided(const Product& product) { HWY_DYNAMIC_DISPATCH(MultiplyStridedImpl)(product); }

HWY_EXPORT(TransposeStridedImpl);
void TransposeStrided(const float* source, size_t stride, Matrix& target) {
  HWY_DYNAMIC_DISPATCH(TransposeStridedImpl)(source, stride, target);
}

}  // namespace scorenet
#endif
