#include "server/training/stacking/candidate.h"

#include <numeric>

namespace scorenet {
namespace {

std::vector<BaseLogits> BasesOf(std::span<const Candidate> candidates, const Candidate* left_out = nullptr) {
  std::vector<BaseLogits> bases;
  for (const Candidate& candidate : candidates) {
    if (&candidate != left_out) bases.append_range(candidate.bases);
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

// Adds the last candidate to a fitted stack. It has logits for too few rows to fit every weight again, so
// each other candidate keeps its own weights, times one factor. The shifts get one factor too.
void AddSecondLevel(std::span<const Candidate> candidates, const Targets& targets,
                    std::span<const uint32_t> rows, bool can_fit, std::vector<BaseLogits>& bases,
                    StackingWeights& weights) {
  const Candidate& last = candidates.back();
  const double prior = last.bases[0].prior_weight;
  const std::vector<float> zeros(weights.shifts.size());
  for (BaseLogits& base : bases) base.logits = SelectRows(base.logits, last.positions);
  std::vector<BaseLogits> totals;
  std::vector<size_t> total_of_base;
  for (const Candidate& candidate : candidates.first(candidates.size() - 1)) {
    if (candidate.bases.empty()) continue;
    const auto first = weights.weights.begin() + std::ssize(total_of_base);
    const StackingWeights own{{first, first + std::ssize(candidate.bases)}, zeros};
    const Matrix logits = own.Apply(std::span(bases).subspan(total_of_base.size(), candidate.bases.size()));
    total_of_base.insert(total_of_base.end(), candidate.bases.size(), totals.size());
    // The first holds the base rates, which must count in full.
    totals.push_back(totals.empty() ? BaseLogits{logits, 1, kMinSlope} : BaseLogits{logits, prior, 0});
  }
  totals.push_back({StackingWeights{{zeros}, weights.shifts}.Apply(std::span(bases).first(1)), 1, 0});
  totals.push_back(last.bases[0]);

  // Free shifts would overfit these few rows, the more so with many classes.
  const size_t classes = targets.task == Task::kMulticlass ? zeros.size() : 1;
  const double shift_ridge = kShiftRidge * static_cast<double>(std::max<size_t>(classes, 10));
  const StackingWeights factors =
      FitStacking(totals, targets, rows.first(can_fit ? rows.size() : 0), shift_ridge);
  for (size_t k = 0; k < zeros.size(); ++k) {
    for (size_t base = 0; base < bases.size(); ++base)
      weights.weights[base][k] *= factors.weights[total_of_base[base]][k];
    weights.shifts[k] = weights.shifts[k] * factors.weights[totals.size() - 2][k] + factors.shifts[k];
  }
  bases.push_back(last.bases[0]);
  weights.weights.push_back(factors.weights.back());
}

}  // namespace

Stack BuildStack(std::vector<Candidate> candidates, const Targets& targets, std::span<const uint32_t> rows,
                 bool can_fit, size_t folds) {
  const std::vector<uint32_t>& positions = candidates.back().positions;
  const std::span first_level = std::span(candidates).first(candidates.size() - (positions.empty() ? 0 : 1));
  if (can_fit) DropUseless(first_level, targets, rows);
  std::vector<BaseLogits> bases = BasesOf(first_level);
  StackingWeights weights = FitStacking(bases, targets, rows.first(can_fit ? rows.size() : 0));
  Stack stack{.held_out = {rows.begin(), rows.end()}};
  if (!positions.empty()) {
    stack.held_out.clear();
    for (const uint32_t position : positions) stack.held_out.push_back(rows[position]);
    AddSecondLevel(candidates, targets, stack.held_out, can_fit, bases, weights);
  }
  stack.ensemble.calibration = {weights.weights[0], weights.shifts};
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
    stack.ensemble.Put(candidate.make_part(factors));
    for (size_t i = 0; i < folds; ++i) {
      if (candidate.make_fold_part) {
        stack.folds[i].Put(candidate.make_fold_part(i, factors));
      } else {
        // The shifts suit only the whole stack.
        std::ranges::fill(stack.folds[i].calibration.shifts, 0);
      }
    }
  }
  return stack;
}

}  // namespace scorenet
