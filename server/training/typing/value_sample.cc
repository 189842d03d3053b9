#include "server/training/typing/value_sample.h"

#include <algorithm>

#include "server/kernels/sort.h"

namespace scorenet {
namespace {

constexpr size_t kSampleSize = 50'000;

using Run = ValueSample::Run;

constexpr size_t kBins = 32;
// Up to this many distinct values all become knots, given 100 rows each: fees and limits have sharp steps.
constexpr size_t kFewValues = 128;

double CappedTotal(const std::vector<Run>& runs, double cap) {
  double total = 0;
  for (const Run& run : runs) total += std::min(static_cast<double>(run.count), cap);
  return total;
}

}  // namespace

void ValueSample::Add(double value) {
  ++count_;
  min_ = std::min(min_, value);
  max_ = std::max(max_, value);
  // From 2^53 on, every double is whole.
  all_integers_ = all_integers_ &&
                  (std::abs(value) >= 0x1p53 || static_cast<double>(static_cast<int64_t>(value)) == value);
  if (values_.size() < kSampleSize) return values_.push_back(value);
  if (const uint32_t slot = random_.Below(count_); slot < kSampleSize) values_[slot] = value;
}

const std::vector<ValueSample::Run>& ValueSample::runs() const {
  if (!runs_.empty()) return runs_;
  Sort(values_);
  for (const double value : values_) {
    if (runs_.empty() || runs_.back().value != value) runs_.push_back({value + 0.0, 0});
    ++runs_.back().count;
  }
  return runs_;
}

std::vector<double> ChooseKnots(const ValueSample& sample) {
  const std::vector<Run>& runs = sample.runs();
  if (runs.empty()) return {0};
  // Cap each value's count at one bin's worth, or a field that is mostly 0 would get few knots.
  auto step = static_cast<double>(sample.sampled());
  for (int round = 0; round < 8; ++round) step = CappedTotal(runs, step) / kBins;
  const double total = CappedTotal(runs, step);
  std::vector<double> knots = {sample.min(), sample.max()};
  const bool has_few = runs.size() <= std::clamp(sample.sampled() / 100, kBins, kFewValues);
  double passed = 0;
  double since_knot = 0;
  for (const Run& run : runs) {
    const double weight = std::min(static_cast<double>(run.count), step);
    // The tails get shorter bins, lest one outlier flatten the last of them.
    const bool in_tail = std::min(passed, total - passed) < step && step >= 50;
    passed += weight;
    since_knot += weight;
    if (!has_few && since_knot < (in_tail ? step / 3 : step)) continue;
    knots.push_back(run.value);
    since_knot = 0;
  }
  std::sort(knots.begin(), knots.end());
  knots.erase(std::unique(knots.begin(), knots.end()), knots.end());
  return knots;
}

}  // namespace scorenet
