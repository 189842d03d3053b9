#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "server/base/matrix.h"
#include "server/labels/targets.h"

// Loss functions and their gradients.
namespace scorenet {

// Hinge loss is one-vs-rest.
enum class Loss { kCrossEntropy, kHinge };

double TotalWeight(const Targets& targets, std::span<const uint32_t> rows);

// For each output, the logit of its base rate among the rows.
std::vector<float> PriorLogits(const Targets& targets, std::span<const uint32_t> rows);

// Turns logits into each output's probability, in place.
void ToProbabilities(Task task, Matrix& logits);

// In both, row i of `logits` belongs to row rows[i] of `targets`.

// The sum over the rows of weight * loss.
double TotalLoss(Loss loss, const Targets& targets, std::span<const uint32_t> rows, const Matrix& logits);

// Replaces the logits with the gradient of TotalLoss / rows.size().
void ToGradient(Loss loss, const Targets& targets, std::span<const uint32_t> rows, Matrix& logits);

}  // namespace scorenet
