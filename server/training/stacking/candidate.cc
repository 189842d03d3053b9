#include "server/training/stacking/candidate.h"

#include <numeric>

namespace scorenet {
namespace {

std::vector<BaseLogits> BasesOf(std::span<const Candidate> candidates, const Candidate* left_out = nullptr) {
  std::vector<BaseLogits> bases;
  for (const Candidate& candidate : candidates) {
    if (&candidate != left_out) bases.insert(bases.end(), candidate.bases.begin(), candidate.bases.end());
  }
  return bases;
}

void DropUseless(std::span<Candidate> candidates, const Targets& targets, std::span<const uint32_t> rows) {
  const auto loss_without = [&](const Candidate* left_out) {
    const std::vector<BaseLogits> bases = BasesOf(candidates, left_out);
    return MeanLogLoss(FitStacking(bases, targets, rows).Apply(bases), targets, rows);
  };
  for (Candidate& candidate : candidates) {
    if (candidate.is_optional && !candidate.bases.empty() &&
        !IsWorthwhile(loss_without(&candidate), loss_without(nullptr), rows.size(), kMinGainToKeep))
      candidate.bases.clear();
  }
}

}  // namespace

Stack BuildStack(std::vector<Candidate> candidates, const Targets& targets, std::span<const uint32_t> rows,
                 bool can_fit, size_t folds) {
  if (can_fit) DropUseless(candidates, targets, rows);
  const std::vector<BaseLogits> bases = BasesOf(candidates);
  const StackingWeights weights = FitStacking(bases, targets, rows.first(can_fit ? rows.size() : 0));
  Stack stack{{.calibration = {weights.weights[0], weights.shifts}}};
  stack.folds.assign(folds, stack.ensemble);
  stack.held_out_logits = weights.Apply(bases);
  size_t base = 0;
  for (const Candidate& candidate : candidates) {
    v1::PartInfo& info = stack.parts.emplace_back();
    info.set_name(candidate.name);
    if (candidate.held_out_loss) info.set_held_out_loss(*candidate.held_out_loss);
    std::vector<std::vector<float>> factors;
    for (; factors.size() < candidate.bases.size(); ++base) {
      factors.push_back(weights.RelativeToFirst(base));
      const std::vector<float>& own = weights.weights[base];
      info.set_weight(info.weight() +
                      std::reduce(own.begin(), own.end(), 0.0) / static_cast<double>(own.size()));
    }
    if (factors.empty()) continue;
    stack.ensemble.parts.push_back(candidate.make_part(factors));
    for (size_t i = 0; i < folds; ++i) {
      if (candidate.make_fold_part) {
        stack.folds[i].parts.push_back(candidate.make_fold_part(i, factors));
      } else {
        // The shifts suit only the whole stack.
        std::ranges::fill(stack.folds[i].calibration.shifts, 0);
      }
    }
  }
  return stack;
}

}  // namespace scorenet
