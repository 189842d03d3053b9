#include "server/network/group_gains.h"

#include <algorithm>
#include <cmath>

#include "server/kernels/optimize.h"

namespace scorenet {

void GroupGains::Step(size_t group, float gradient, float rate) {
  // The gains must settle within the few epochs before a network overfits.
  constexpr float kPace = 6;
  Group& own = groups_[group];
  own.mean = kBeta1 * own.mean + (1 - kBeta1) * gradient;
  const float share = (1 - kBeta2) * gradient * gradient / static_cast<float>(groups_.size());
  new_squares_ += share;
  const float direction = own.mean / (std::sqrt(kBeta2 * square_ + new_squares_) + kEpsilon);
  own.gain = std::clamp(own.gain * std::exp(-kPace * rate * direction), 0.02F, 20.0F);
}

void GroupGains::EndStep() {
  square_ = kBeta2 * square_ + new_squares_;
  new_squares_ = 0;
}

}  // namespace scorenet
