#include "server/kernels/sparse.h"

#include <algorithm>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "server/kernels/sparse.cc"
#include "hwy/foreach_target.h"
#include "server/kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace scorenet::HWY_NAMESPACE {
namespace {

// Entries go in turn to several sets of accumulators, 8 in all, to hide the latency of a multiply-add.
template <size_t kVectors, typename D>
HWY_INLINE void GatherBlock(D d, std::span<const Entry> row, const float* weights, size_t stride,
                            const float* start, Activation activation, float* out) {
  constexpr size_t kSets = kVectors == 1 ? 4 : 8 / kVectors;
  const size_t lanes = hn::Lanes(d);
  hn::Vec<D> sums[kSets][kVectors];
#pragma GCC unroll 8
  for (size_t i = 0; i < kSets * kVectors; ++i) {
    sums[i / kVectors][i % kVectors] = i < kVectors ? hn::LoadU(d, start + i * lanes) : hn::Zero(d);
  }
  const auto add = [&](const Entry& entry, size_t set) HWY_ATTR {
    const auto value = hn::Set(d, entry.value);
    const float* source = weights + entry.index * stride;
#pragma GCC unroll 8
    for (size_t v = 0; v < kVectors; ++v)
      sums[set][v] = hn::MulAdd(value, hn::LoadU(d, source + v * lanes), sums[set][v]);
  };
  size_t at = 0;
  for (; at + kSets <= row.size(); at += kSets) {
#pragma GCC unroll 8
    for (size_t set = 0; set < kSets; ++set) add(row[at + set], set);
  }
  for (; at < row.size(); ++at) add(row[at], 0);
#pragma GCC unroll 8
  for (size_t i = kVectors; i < kSets * kVectors; ++i) {
    sums[0][i % kVectors] = hn::Add(sums[0][i % kVectors], sums[i / kVectors][i % kVectors]);
  }
  StoreActivated<kVectors>(d, sums[0], activation, out);
  if (IsSigmoidOrTanh(activation)) ApplySigmoidOrTanh(d, activation, out, kVectors * lanes);
}

template <size_t kVectors, bool kHasGains, typename D>
HWY_INLINE void ScatterBlock(D d, std::span<const Entry> row, const float* step, const float* gains,
                             size_t stride, float* weights) {
  const size_t lanes = hn::Lanes(d);
  hn::Vec<D> steps[kVectors];
#pragma GCC unroll 8
  for (size_t v = 0; v < kVectors; ++v) steps[v] = hn::LoadU(d, step + v * lanes);
  for (const Entry entry : row) {
#pragma GCC unroll 8
    for (size_t v = 0; v < kVectors; ++v) {
      const size_t at = entry.index * stride + v * lanes;
      auto value = hn::Set(d, entry.value);
      if constexpr (kHasGains) value = hn::Mul(value, hn::LoadU(d, gains + at));
      hn::StoreU(hn::MulAdd(value, steps[v], hn::LoadU(d, weights + at)), d, weights + at);
    }
  }
}

// The weights worth prefetching for the `length` entries from `first` on, estimated from row 0. Empty if the
// range is so wide that most of it would not be read.
HWY_INLINE std::span<const float> WeightsToPrefetch(const SparseRows& inputs, const Matrix& weights,
                                                    size_t first, size_t length) {
  if (inputs.rows() == 0 || first >= inputs[0].size()) return {};
  const uint32_t low = inputs[0][first].index;
  const uint32_t high = inputs[0][std::min(first + length, inputs[0].size() - 1)].index;
  if (high < low || high - low > inputs.rows() * length / 2) return {};
  return {weights.data(low), weights.data(high)};
}

// Cache blocking: calls `visit(r, stretch, is_first, is_last)` for the first run of entries of every row,
// then the second, and so on. Rows list their fields in the same order, so the runs reuse cached weights.
template <typename Visit>
HWY_INLINE void ForEachEntryBlock(const SparseRows& inputs, const Matrix& weights, const Visit& visit) {
  // A single column of weights stays in cache anyway.
  const size_t length = weights.cols() == 1 ? SIZE_MAX / 2 : 32;
  bool has_more = true;
  for (size_t first = 0; std::exchange(has_more, false); first += length) {
    const std::span<const float> ahead = WeightsToPrefetch(inputs, weights, first + length, length);
    const size_t share = Padded(ahead.size() / std::max<size_t>(inputs.rows(), 1));
    for (size_t r = 0; r < inputs.rows(); ++r) {
      if (r * share < ahead.size())
        Prefetch(ahead.subspan(r * share, std::min(share, ahead.size() - r * share)));
      const std::span<const Entry> row = inputs[r];
      if (first > 0 && first >= row.size()) continue;
      const bool is_last = row.size() - first <= length;
      has_more = has_more || !is_last;
      visit(r, row.subspan(first, std::min(length, row.size() - first)), first == 0, is_last);
    }
  }
}

}  // namespace

void GatherImpl(const SparseRows& inputs, const Matrix& weights, const Matrix& start, Activation activation,
                Matrix& outputs) {
  outputs.Reshape(inputs.rows(), weights.cols());
  const size_t start_step = start.rows() == 1 ? 0 : 1;
  ForColumnBlocks<8>(weights.stride(), [&](auto d, auto vectors, size_t column) HWY_ATTR {
    ForEachEntryBlock(inputs, weights,
                      [&](size_t r, std::span<const Entry> stretch, bool is_first, bool is_last) HWY_ATTR {
                        float* const sums = outputs.data(r) + column;
                        GatherBlock<vectors>(d, stretch, weights.data() + column, weights.stride(),
                                             is_first ? start.data(r * start_step) + column : sums,
                                             is_last ? activation : Activation::kNone, sums);
                      });
  });
}

void GatherRowImpl(std::span<const Entry> row, const Matrix& weights, float* sums) {
  ForColumnBlocks<8>(weights.stride(), [&](auto d, auto vectors, size_t column) HWY_ATTR {
    GatherBlock<vectors>(d, row, weights.data() + column, weights.stride(), sums + column, Activation::kNone,
                         sums + column);
  });
}

void AddEffectsImpl(const SparseRows& inputs, const Matrix& weights, const Matrix& slopes, float* effects) {
  ForColumnBlocks<8>(weights.stride(), [&](auto d, auto vectors, size_t column) HWY_ATTR {
    float* effect = effects;
    for (size_t r = 0; r < inputs.rows(); ++r) {
      const float* slope = slopes.data(r) + column;
      for (const Entry entry : inputs[r]) {
        const float* weight = weights.data(entry.index) + column;
        auto sum = hn::Mul(hn::LoadU(d, weight), hn::LoadU(d, slope));
#pragma GCC unroll 8
        for (size_t v = 1; v < decltype(vectors)::value; ++v) {
          sum = hn::MulAdd(hn::LoadU(d, weight + v * hn::Lanes(d)), hn::LoadU(d, slope + v * hn::Lanes(d)),
                           sum);
        }
        *effect++ += entry.value * hn::GetLane(hn::SumOfLanes(d, sum));
      }
    }
  });
}

void ScatterImpl(const SparseRows& inputs, const Matrix& steps, Matrix& weights) {
  ForColumnBlocks<8>(weights.stride(), [&](auto d, auto vectors, size_t column) HWY_ATTR {
    ForEachEntryBlock(inputs, weights,
                      [&](size_t r, std::span<const Entry> stretch, bool /*is_first*/, bool /*is_last*/)
                          HWY_ATTR {
                            ScatterBlock<vectors, false>(d, stretch, steps.data(r) + column, nullptr,
                                                         weights.stride(), weights.data() + column);
                          });
  });
}

void ScatterRowImpl(std::span<const Entry> row, const float* step, const float* gains, Matrix& weights) {
  ForColumnBlocks<8>(weights.stride(), [&](auto d, auto vectors, size_t column) HWY_ATTR {
    float* target = weights.data() + column;
    if (gains == nullptr)
      return ScatterBlock<vectors, false>(d, row, step + column, gains, weights.stride(), target);
    ScatterBlock<vectors, true>(d, row, step + column, gains + column, weights.stride(), target);
  });
}

}  // namespace scorenet::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace scorenet {

HWY_EXPORT(GatherImpl);
void Gather(const SparseRows& inputs, const Matrix& weights, const Matrix& start, Activation activation,
            Matrix& outputs) {
  HWY_DYNAMIC_DISPATCH(GatherImpl)(inputs, weights, start, activation, outputs);
}

HWY_EXPORT(GatherRowImpl);
void GatherRow(std::span<const Entry> row, const Matrix& weights, float* sums) {
  HWY_DYNAMIC_DISPATCH(GatherRowImpl)(row, weights, sums);
}

HWY_EXPORT(AddEffectsImpl);
void AddEffects(const SparseRows& inputs, const Matrix& weights, const Matrix& slopes, float* effects) {
  HWY_DYNAMIC_DISPATCH(AddEffectsImpl)(inputs, weights, slopes, effects);
}

HWY_EXPORT(ScatterImpl);
void Scatter(const SparseRows& inputs, const Matrix& steps, Matrix& weights) {
  HWY_DYNAMIC_DISPATCH(ScatterImpl)(inputs, steps, weights);
}

HWY_EXPORT(ScatterRowImpl);
void ScatterRow(std::span<const Entry> row, const float* step, Matrix& weights) {
  HWY_DYNAMIC_DISPATCH(ScatterRowImpl)(row, step, nullptr, weights);
}
void ScatterRow(std::span<const Entry> row, const float* step, const Matrix& gains, Matrix& weights) {
  HWY_DYNAMIC_DISPATCH(ScatterRowImpl)(row, step, gains.data(), weights);
}

}  // namespace scorenet
#endif
