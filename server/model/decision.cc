#include "server/model/decision.h"

#include <algorithm>
#include <cfloat>
#include <cmath>

namespace scorenet {

size_t ChooseClass(const stored::Decision& decision, std::span<const float> probabilities) {
  const size_t excluded = decision.has_threshold() ? decision.positive() : probabilities.size();
  if (decision.has_threshold() && IsChosen(decision, excluded, probabilities[excluded])) return excluded;
  size_t best = excluded == 0 ? 1 : 0;
  float highest = probabilities[best];
  // Branchless, since a branch here would be mispredicted for every other row.
  for (size_t k = best + 1; k < probabilities.size(); ++k) {
    if (k == excluded) continue;
    best += (k - best) * static_cast<size_t>(probabilities[k] > highest);
    highest = std::max(highest, probabilities[k]);
  }
  return best;
}

bool IsChosen(const stored::Decision& decision, size_t klass, float probability) {
  // As floats, so that a probability that prints as 0.7 reaches a threshold of 0.7.
  if (decision.has_threshold()) return probability >= static_cast<float>(decision.threshold());
  return probability >=
         (decision.class_thresholds().empty() ? 0.5F : decision.class_thresholds(static_cast<int>(klass)));
}

double PointsOf(const stored::Decision& decision, std::span<const float> probabilities) {
  const auto chance = [&](size_t klass) -> double { return std::max(probabilities[klass], FLT_MIN); };
  const v1::Scorecard& card = decision.scorecard();
  const double odds_against = chance(1 - decision.positive()) / chance(decision.positive());
  return card.base_score() + card.points_to_double() * std::log2(odds_against / card.base_odds());
}

}  // namespace scorenet
