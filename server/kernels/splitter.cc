#include "server/kernels/splitter.h"

#include <algorithm>
#include <bit>

#include "server/base/hash.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "server/kernels/splitter.cc"
#include "hwy/foreach_target.h"
#include "server/kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace scorenet::HWY_NAMESPACE {

class Splitter {
 public:
  Splitter(const BinnedRows& data, std::span<const uint32_t> rows, const GradientSums* gradients,
           const SplitRules& rules)
      : data_(data), rows_(rows), gradients_(gradients), rules_(rules) {}

  TreeSplit Find(std::span<const uint32_t> columns) {
    for (; columns.size() >= kAbreast; columns = columns.subspan(kAbreast)) Try<kAbreast>(columns);
    if (columns.size() == 3) Try<3>(columns);
    if (columns.size() == 2) Try<2>(columns);
    if (columns.size() == 1) Try<1>(columns);
    best_.gain = best_score_ - unsplit_score_;
    return best_;
  }

 private:
  static constexpr size_t kBins = 256;
  // Columns that share a pass over the rows. Their histograms take 16 KB, half of the L1 cache.
  static constexpr size_t kAbreast = 4;
  using Histogram = std::array<GradientSums, kBins>;

  // Highway's scalar target has no vector of four, so the compiler's own serves.
  using Bin = float __attribute__((vector_size(16), may_alias));
  static Bin Load(const GradientSums& sums) { return *reinterpret_cast<const Bin*>(&sums); }
  static void Store(Bin bin, GradientSums& sums) { *reinterpret_cast<Bin*>(&sums) = bin; }

  // Not inlined, so that its loop has the registers to itself.
  template <size_t kCount>
  HWY_NOINLINE void Fill(const uint32_t* columns, Histogram* histograms) const {
    std::array<const uint8_t*, kCount> bins;
    for (size_t i = 0; i < kCount; ++i) bins[i] = data_[0] + columns[i];
    const GradientSums* const gradients = gradients_;
    const size_t stride = data_.columns();
    for (const uint32_t row : std::span(rows_)) {
      const Bin gradient = Load(gradients[row]);
      std::array<GradientSums*, kCount> sums;
#pragma GCC unroll 4
      for (size_t i = 0; i < kCount; ++i) sums[i] = histograms[i].data() + bins[i][row * stride];
#pragma GCC unroll 4
      for (GradientSums* const own : sums) Store(Load(*own) + gradient, *own);
    }
  }

  template <size_t kCount>
  void Try(std::span<const uint32_t> columns) {
    // All zero between calls: accumulating a histogram empties it.
    thread_local std::array<Histogram, kAbreast> histograms{};
    Fill<kCount>(columns.data(), histograms.data());
    for (size_t i = 0; i < kCount; ++i) Scan(columns[i], histograms[i]);
  }

  // Fills `listed_` with the bins above 0 that have rows, and `sums_` with their running sums. Returns how
  // many.
  size_t Accumulate(uint32_t column, Histogram& histogram) {
    const size_t bins = data_.cuts[column].size() + 2;
    size_t count = 0;
    Bin sum{};
    const auto take = [&](size_t bin) HWY_ATTR {
      listed_[count] = bin;
      sum += Load(histogram[bin]);
      Store(sum, sums_[count]);
      Store(Bin{}, histogram[bin]);
    };
    if (rows_.size() >= bins) {
      for (size_t bin = 1; bin < bins; ++bin) {
        const bool has_rows = std::bit_cast<uint32_t>(histogram[bin].rows) != 0;
        take(bin);
        count += has_rows ? 1 : 0;
      }
      return count;
    }
    // With few rows, it is quicker to ask them.
    std::array<uint64_t, kBins / 64> words{};
    const uint8_t* const own = data_[0] + column;
    const size_t stride = data_.columns();
    for (const uint32_t row : rows_) words[own[row * stride] / 64] |= uint64_t{1} << own[row * stride] % 64;
    words[0] &= ~uint64_t{1};
    for (size_t i = 0; 64 * i < bins; ++i) {
      for (uint64_t word = words[i]; word != 0; word &= word - 1, ++count)
        take(64 * i + std::countr_zero(word));
    }
    return count;
  }

  void SetTotal(Bin total) {
    Store(total, total_);
    const auto [first, second] = total_.gradients;
    best_score_ = unsplit_score_ = (first * first + second * second) / (total_.hessian + rules_.l2);
  }

  void Scan(uint32_t column, Histogram& histogram) {
    const size_t count = Accumulate(column, histogram);
    const GradientSums missing = std::exchange(histogram[0], {});
    if (total_.rows == 0) SetTotal(count == 0 ? Load(missing) : Load(missing) + Load(sums_[count - 1]));
    if (count == 0) return;
    // Cut i has listed_[i] and the bins below it on the left. After the last, only missing values are on the
    // right.
    size_t first = 0;
    size_t end = missing.rows > 0 ? count : count - 1;
    if (rules_.cut_seed) {
      first = (Combine(Combine(1, *rules_.cut_seed), column) >> 32) * end >> 32;
      end = std::min(end, first + 1);
    }
    // The cut is halfway across any empty bins.
    const auto bin_of = [&](size_t i) { return static_cast<uint8_t>((listed_[i] + listed_[i + 1] - 1) / 2); };
    if (const size_t i = BestCut(first, end, {}); i < end) {
      // A missing value that training never saw here goes with most of the rows.
      best_ = i + 1 < count
                  ? TreeSplit{0, column, bin_of(i), missing.rows > 0 || 2 * sums_[i].rows < total_.rows}
                  : TreeSplit{0, column, 0, false};
    }
    if (missing.rows == 0) return;
    if (const size_t i = BestCut(first, end, missing); i < end) best_ = {0, column, bin_of(i), false};
  }

  // The cut that beats the best so far by most, with `extra` on the left too; or `end`. A score is the sum
  // over both sides of gradient^2 / (hessian + l2).
  size_t BestCut(size_t first, size_t end, const GradientSums& extra) {
    const Wide d;
    const auto set = [d](float value) HWY_ATTR { return hn::Set(d, value); };
    const auto squared = [](auto a, auto b) HWY_ATTR { return hn::MulAdd(a, a, hn::Mul(b, b)); };
    size_t best = end;
    for (size_t i = first; i < end; i += kLanes) {
      hn::Vec<Wide> rows, hessian, one, two;  // NOLINT(readability-isolate-declaration)
      hn::LoadInterleaved4(d, &sums_[i].rows, rows, hessian, one, two);
      rows = hn::Add(rows, set(extra.rows));
      one = hn::Add(one, set(extra.gradients[0]));
      two = hn::Add(two, set(extra.gradients[1]));
      const auto left_hessian = hn::Add(hessian, set(extra.hessian + rules_.l2));
      // Rounding must not take it below its least.
      const auto right_hessian =
          hn::Max(set(rules_.l2), hn::Sub(set(total_.hessian + rules_.l2 - extra.hessian), hessian));
      const auto right =
          squared(hn::Sub(set(total_.gradients[0]), one), hn::Sub(set(total_.gradients[1]), two));
      const auto scores = hn::Div(hn::MulAdd(squared(one, two), right_hessian, hn::Mul(right, left_hessian)),
                                  hn::Mul(left_hessian, right_hessian));
      const auto is_allowed =
          hn::And(hn::FirstN(d, end - i),
                  hn::Ge(hn::Min(rows, hn::Sub(set(total_.rows), rows)), set(rules_.min_leaf_rows)));
      const auto is_better = hn::And(is_allowed, hn::Gt(scores, set(best_score_)));
      if (hn::AllFalse(d, is_better)) continue;
      const auto top = hn::MaxOfLanes(d, hn::IfThenElseZero(is_better, scores));
      best_score_ = hn::GetLane(top);
      best = i + hn::FindFirstTrue(d, hn::And(is_better, hn::Eq(scores, top)));
    }
    return best;
  }

  const BinnedRows& data_;
  std::span<const uint32_t> rows_;
  const GradientSums* gradients_;
  const SplitRules& rules_;
  // Known once the first column is scanned.
  GradientSums total_{};
  float unsplit_score_ = 0;
  float best_score_ = 0;
  TreeSplit best_;
  std::array<uint16_t, kBins> listed_;
  // With room for a last, partial vector, whose other lanes are masked.
  std::array<GradientSums, kBins + kLanes> sums_;
};

TreeSplit FindBestSplitImpl(const BinnedRows& data, std::span<const uint32_t> rows,
                            std::span<const uint32_t> columns, const GradientSums* gradients,
                            const SplitRules& rules) {
  return Splitter(data, rows, gradients, rules).Find(columns);
}

}  // namespace scorenet::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace scorenet {

HWY_EXPORT(FindBestSplitImpl);
TreeSplit FindBestSplit(const BinnedRows& data, std::span<const uint32_t> rows,
                        std::span<const uint32_t> columns, const GradientSums* gradients,
                        const SplitRules& rules) {
  return HWY_DYNAMIC_DISPATCH(FindBestSplitImpl)(data, rows, columns, gradients, rules);
}

}  // namespace scorenet
#endif
