#include "server/labels/weighting.h"

#include <algorithm>
#include <numeric>

namespace scorenet {

Targets Normalized(Targets targets) {
  const double mean = std::accumulate(targets.weights.begin(), targets.weights.end(), 0.0) /
                      static_cast<double>(targets.rows());
  // The floor keeps every batch's total above 0.
  for (float& weight : targets.weights) weight = static_cast<float>(std::max(weight / mean, 1e-12));
  return targets;
}

absl::StatusOr<Targets> WithClassWeights(const LabelledRows& labelled, const v1::Settings& settings) {
  Targets targets = labelled.targets;
  std::vector<float> factors(targets.classes, 1);
  for (const auto& [name, weight] : settings.class_weights()) {
    ASSIGN_OR_RETURN(const uint32_t klass, labelled.classes.Find(name, "the weighted class"));
    factors[klass] = static_cast<float>(weight);
  }
  for (size_t row = 0; row < targets.rows() && !settings.class_weights().empty(); ++row) {
    float factor = 0;
    for (size_t k = 0; k < targets.classes; ++k)
      factor = targets.HasClass(row, k) ? std::max(factor, factors[k]) : factor;
    targets.weights[row] *= factor == 0 ? 1 : factor;
  }
  return Normalized(std::move(targets));
}

}  // namespace scorenet
