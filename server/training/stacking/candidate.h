#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "server/model/ensemble.h"
#include "server/training/stacking/stacking.h"

namespace scorenet {

// For each of a candidate's base models, what each output's logit is to be multiplied by.
using StackingFactors = std::span<const std::vector<float>>;

// What a learner offers to the stack: one or more base models, which become one part.
struct Candidate {
  // As in PartInfo.
  std::string name;
  // Empty if the learner has found already that it does not help.
  std::vector<BaseLogits> bases;
  // If it is too slow to fit for every fold: the positions, among the stack's rows, that its one base model's
  // logits are for. Only the last candidate may have any.
  std::vector<uint32_t> positions;
  std::optional<double> held_out_loss;
  // Whether it is left out unless it lowers the held-out loss.
  bool is_optional = false;
  std::function<PartHandle(StackingFactors)> make_part;
  // The part that was fitted without one fold, if the learner keeps such.
  std::function<PartHandle(size_t fold, StackingFactors)> make_fold_part;
};

struct Stack {
  Ensemble ensemble;
  // One for each fold, of the parts that were fitted without it.
  std::vector<Ensemble> folds;
  // The rows that every part held out, and their calibrated logits.
  std::vector<uint32_t> held_out;
  Matrix held_out_logits;
  std::vector<v1::PartInfo> parts;
};

// Weighs the candidates on `rows`, which their logits are for, and builds those that earn their place. The
// first must stay, and its factors are 1, as its weight becomes the calibration's slope. Unless `can_fit`,
// weights are the priors.
Stack BuildStack(std::vector<Candidate> candidates, const Targets& targets, std::span<const uint32_t> rows,
                 bool can_fit, size_t folds);

// A part that is fitted already stays if it saves this share of the held-out loss.
constexpr double kMinGainToKeep = 0.002;

}  // namespace scorenet
