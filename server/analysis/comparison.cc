#include "server/analysis/comparison.h"

#include <algorithm>

#include "server/analysis/measures.h"
#include "server/analysis/skill.h"

namespace scorenet {
namespace {

void SetDifference(const Estimate& estimate, v1::Difference& difference) {
  difference.set_value(estimate.value);
  difference.set_low(estimate.low());
  difference.set_high(estimate.high());
}

// For each row, the share of the other class that the score ranks it rightly against, with ties as halves.
// The mean of either class's placements is the ROC AUC (DeLong, DeLong and Clarke-Pearson, 1988).
std::vector<float> Placements(const ScoredRows& scored, const std::array<double, 2>& totals) {
  const Targets& targets = scored.targets;
  const auto score = [&](uint32_t row) { return scored.Of(row)[1]; };
  std::vector<uint32_t> order(scored.rows.begin(), scored.rows.end());
  std::ranges::sort(order, {}, score);
  std::vector<float> placements(targets.rows());
  std::array<double, 2> below{};
  for (size_t begin = 0, end = 0; begin < order.size(); begin = end) {
    std::array<double, 2> tied{};
    for (; end < order.size() && score(order[end]) == score(order[begin]); ++end)
      tied[targets.labels[order[end]]] += targets.weights[order[end]];
    for (const uint32_t row : std::span(order).subspan(begin, end - begin)) {
      const size_t other = 1 - targets.labels[row];
      const double share_below = (below[other] + tied[other] / 2) / totals[other];
      placements[row] = static_cast<float>(other == 0 ? share_below : 1 - share_below);
    }
    below = {below[0] + tied[0], below[1] + tied[1]};
  }
  return placements;
}

void CompareAreas(const ScoredRows& scored, const ScoredRows& rival, v1::Comparison& comparison) {
  const Targets& targets = scored.targets;
  std::array<double, 2> totals{};
  for (const uint32_t row : scored.rows) totals[targets.labels[row]] += targets.weights[row];
  if (totals[0] == 0 || totals[1] == 0) return;
  const std::vector<float> own = Placements(scored, totals);
  const std::vector<float> theirs = Placements(rival, totals);
  std::array<WeightedMean, 2> gains;
  for (const uint32_t row : scored.rows)
    gains[targets.labels[row]].Add(own[row] - theirs[row], targets.weights[row]);
  SetDifference({gains[1].Get().value, std::hypot(gains[0].Get().error, gains[1].Get().error)},
                *comparison.mutable_roc_auc());
}

}  // namespace

v1::Comparison Compare(const ScoredRows& scored, const stored::Decision& decision, const ScoredRows& rival,
                       const stored::Decision& rival_decision) {
  v1::Comparison comparison;
  SetDifference(CompareLosses(scored, rival).excess, *comparison.mutable_log_loss());
  WeightedMean gain;
  for (const uint32_t row : scored.rows)
    gain.Add(int{IsCorrect(scored, row, decision)} - int{IsCorrect(rival, row, rival_decision)},
             scored.targets.weights[row]);
  SetDifference(gain.Get(), *comparison.mutable_accuracy());
  if (scored.targets.task == Task::kBinary) CompareAreas(scored, rival, comparison);
  return comparison;
}

}  // namespace scorenet
