#include "server/features/value_sample.h"

#include <algorithm>

#include "server/kernels/sort.h"

namespace scorenet {
namespace {

constexpr size_t kSampleSize = 50'000;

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

}  // namespace scorenet
