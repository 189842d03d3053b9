#include "server/model/log_odds.h"

#include <algorithm>
#include <cmath>

namespace scorenet {
namespace {

// The log-sum-exp of all logits but that of `klass`.
double LogSumExpOfOthers(std::span<const float> logits, size_t klass) {
  double top = -HUGE_VAL;
  for (size_t k = 0; k < logits.size(); ++k) top = k == klass ? top : std::max<double>(top, logits[k]);
  double sum = 0;
  for (size_t k = 0; k < logits.size(); ++k) sum += k == klass ? 0 : std::exp(logits[k] - top);
  return top + std::log(sum);
}

}  // namespace

LogOddsChange ChangeOfLogOdds(Task task, size_t klass, std::span<const float> from, std::span<const float> to,
                              std::span<float> weights) {
  if (task != Task::kMulticlass) {
    const size_t output = task == Task::kBinary ? 0 : klass;
    std::ranges::fill(weights, 0);
    weights[output] = task == Task::kBinary && klass == 0 ? -1 : 1;
    return {weights[output] * from[output], weights[output] * to[output]};
  }
  // Weight the other classes by the logarithmic mean of their shares before and after (Sato-Vartia index).
  const double rest_from = LogSumExpOfOthers(from, klass);
  const double rest_to = LogSumExpOfOthers(to, klass);
  double total = 0;
  for (size_t k = 0; k < weights.size(); ++k) {
    if (k == klass) continue;
    const double before = from[k] - rest_from;
    const double after = to[k] - rest_to;
    const double gap = std::max(std::abs(after - before), 1e-12);
    weights[k] = static_cast<float>(std::exp(std::max(before, after)) * -std::expm1(-gap) / gap);
    total += weights[k];
  }
  for (float& weight : weights) weight = static_cast<float>(-weight / total);
  weights[klass] = 1;
  return {static_cast<float>(from[klass] - rest_from), static_cast<float>(to[klass] - rest_to)};
}

}  // namespace scorenet
