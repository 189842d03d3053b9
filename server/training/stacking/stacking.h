#pragma once

#include <span>
#include <vector>

#include "server/base/matrix.h"
#include "server/labels/targets.h"

// Stacking: combines the base models' logits with weights that are fitted on held-out rows.
namespace scorenet {

// Keeps a calibration's slope positive.
constexpr double kMinSlope = 0.05;

// The penalty that pulls each shift towards 0, worth about one row.
constexpr double kShiftRidge = 0.2;

// One base model's logits for the held-out rows.
struct BaseLogits {
  // [rows, outputs]
  Matrix logits;
  // Its stacking weight is regularised towards `prior_weight`, and is at least `min_weight`.
  double prior_weight;
  double min_weight;
};

// logit[k] = shifts[k] + the sum over the base models of weights[base][k] * that model's logit[k]
struct StackingWeights {
  std::vector<std::vector<float>> weights;
  std::vector<float> shifts;

  // For each output, one base model's weight over the first one's.
  std::vector<float> RelativeToFirst(size_t base) const;
  Matrix Apply(std::span<const BaseLogits> bases) const;
};

// The weights with the lowest log loss on the rows; with no rows, the priors. With one base model this is
// Platt scaling, or for exclusive classes temperature scaling with a shift for each. Row i of a base model
// belongs to row rows[i] of `targets`.
StackingWeights FitStacking(std::span<const BaseLogits> bases, const Targets& targets,
                            std::span<const uint32_t> rows, double shift_ridge = kShiftRidge);

// The mean log loss on `rows` of the best stack of these models. Each has logits for every row of `targets`.
double StackedLoss(std::span<const Matrix* const> logits, const Targets& targets,
                   std::span<const uint32_t> rows);

// Whether a mean held-out loss over this many rows has fallen by at least `min_share` of it, and by more than
// chance.
bool IsWorthwhile(double loss_without, double loss_with, size_t rows, double min_share);

Matrix SelectRows(const Matrix& matrix, std::span<const uint32_t> rows);
// The inverse of SelectRows.
void PlaceRows(const Matrix& chosen, std::span<const uint32_t> rows, Matrix& matrix);
// Row i of `logits` belongs to row rows[i] of `targets`.
double MeanLogLoss(const Matrix& logits, const Targets& targets, std::span<const uint32_t> rows);

}  // namespace scorenet
