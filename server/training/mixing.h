#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "server/base/matrix.h"
#include "server/network/targets.h"

namespace scorenet {

// Keeps a calibration's slope positive.
constexpr double kLeastSlope = 0.05;

// One opinion on some held-out rows, and what is believed of its weight before seeing them.
struct View {
  // [rows, outputs]
  const Matrix* logits;
  double prior_weight;
  double least_weight;
};

// logit[k] = shifts[k] + the sum over the views of weights[view][k] * the view's logit[k]
struct Mixture {
  std::vector<std::vector<float>> weights;
  std::vector<float> shifts;

  Matrix Apply(std::span<const View> views) const;
};

// The mixture with the lowest log loss on the rows. With one view this is Platt scaling, or for exclusive
// classes temperature scaling with a shift for each. Row i of a view belongs to row rows[i] of `targets`.
Mixture FitMixture(std::span<const View> views, const Targets& targets, std::span<const uint32_t> rows);

}  // namespace scorenet
