#pragma once

#include <cmath>
#include <cstdint>
#include <vector>

#include "server/base/random.h"

namespace scorenet {

// A reservoir sample of a stream of values, with their exact range.
class ValueSample {
 public:
  void Add(double value);

  size_t count() const { return count_; }
  double min() const { return min_; }
  double max() const { return max_; }
  bool all_integers() const { return all_integers_; }

  struct Run {
    double value;
    size_t count;
  };
  // The sample's distinct values, ascending. Call it after the last Add.
  const std::vector<Run>& runs() const;
  size_t sampled() const { return values_.size(); }

 private:
  mutable std::vector<double> values_;
  mutable std::vector<Run> runs_;
  size_t count_ = 0;
  double min_ = HUGE_VAL;
  double max_ = -HUGE_VAL;
  bool all_integers_ = true;
  Random random_{0};
};

// The knots of a field's piecewise-linear encoding, ascending: every value if there are few, else quantiles.
// They do not depend on the labels, so none leaks into held-out rows.
std::vector<double> ChooseKnots(const ValueSample& sample);

}  // namespace scorenet
