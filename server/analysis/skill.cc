#include "server/analysis/skill.h"

#include <algorithm>
#include <cmath>

#include "server/analysis/measures.h"

namespace scorenet {
namespace {

double LogLoss(const Targets& targets, size_t row, std::span<const float> probabilities) {
  if (targets.task != Task::kMultilabel) return NegativeLogLikelihood(probabilities[targets.labels[row]]);
  double sum = 0;
  for (size_t k = 0; k < targets.classes; ++k)
    sum += NegativeLogLikelihood(targets.HasClass(row, k) ? probabilities[k] : 1.0 - probabilities[k]);
  return sum / static_cast<double>(targets.classes);
}

std::vector<float> ClassRates(const ScoredRows& scored) {
  const Targets& targets = scored.targets;
  std::vector<double> sums(targets.classes);
  double total = 0;
  for (const uint32_t row : scored.rows) {
    total += targets.weights[row];
    for (size_t k = 0; k < sums.size(); ++k) sums[k] += targets.HasClass(row, k) ? targets.weights[row] : 0;
  }
  std::vector<float> rates(sums.size());
  std::ranges::transform(sums, rates.begin(),
                         [total](double sum) { return static_cast<float>(sum / total); });
  return rates;
}

}  // namespace

void WeightedMean::Add(double value, double weight) {
  weights_ += weight;
  squared_weights_ += weight * weight;
  sum_ += weight * value;
  squares_ += weight * value * value;
}

Estimate WeightedMean::Get() const {
  if (weights_ == 0) return {};
  const double mean = sum_ / weights_;
  return {mean, std::sqrt(std::max(0.0, squares_ / weights_ - mean * mean) * squared_weights_) / weights_};
}

Estimate MeasureSkill(const ScoredRows& scored) {
  const std::vector<float> rates = ClassRates(scored);
  WeightedMean blind;
  WeightedMean saved;
  for (const uint32_t row : scored.rows) {
    const double blind_loss = LogLoss(scored.targets, row, rates);
    blind.Add(blind_loss, scored.targets.weights[row]);
    saved.Add(blind_loss - LogLoss(scored.targets, row, scored.Of(row)), scored.targets.weights[row]);
  }
  // With only one class, the baseline loss is 0.
  const double whole = blind.Get().value;
  return whole > 1e-9 ? Estimate{saved.Get().value / whole, saved.Get().error / whole} : Estimate{};
}

bool SeemsMemorised(Estimate skill, const stored::Statistics& model) {
  return model.rows() >= kFewRows &&
         skill.value > model.skill() + 0.05 + 3 * std::hypot(skill.error, model.skill_error());
}

LossComparison CompareLosses(const ScoredRows& scored, const ScoredRows& rival) {
  WeightedMean loss;
  WeightedMean excess;
  for (const uint32_t row : scored.rows) {
    const double own = LogLoss(scored.targets, row, scored.Of(row));
    loss.Add(own, scored.targets.weights[row]);
    excess.Add(own - LogLoss(scored.targets, row, rival.Of(row)), scored.targets.weights[row]);
  }
  return {loss.Get().value, loss.Get().value - excess.Get().value, excess.Get()};
}

}  // namespace scorenet
