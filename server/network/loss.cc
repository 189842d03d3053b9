#include "server/network/loss.h"

#include <algorithm>
#include <cmath>

#include "server/kernels/elementwise.h"

namespace scorenet {
namespace {

// `margin` is the logit, negated for a negative label. Both losses propagate NaN, so divergence shows.
float OutputLoss(Loss loss, float margin) {
  if (loss == Loss::kHinge) return std::max(1 - margin, 0.0F);
  return std::max(-margin, 0.0F) + std::log(1 + std::exp(-std::abs(margin)));
}

}  // namespace

double TotalWeight(const Targets& targets, std::span<const uint32_t> rows) {
  double total = 0;
  for (const uint32_t row : rows) total += targets.weights[row];
  return total;
}

std::vector<float> PriorLogits(const Targets& targets, std::span<const uint32_t> rows) {
  // A pseudo-count of 0.5 keeps the logit finite for an output with no rows.
  std::vector<double> hits(targets.outputs(), 0.5);
  for (const uint32_t row : rows) {
    for (size_t k = 0; k < hits.size(); ++k) hits[k] += targets.HasOutput(row, k) ? targets.weights[row] : 0;
  }
  const double total = TotalWeight(targets, rows) + 1;
  std::vector<float> logits(hits.size());
  std::ranges::transform(hits, logits.begin(), [&](double hit) {
    return static_cast<float>(std::log(hit / (targets.task == Task::kMulticlass ? total : total - hit)));
  });
  return logits;
}

void ToProbabilities(Task task, Matrix& logits) {
  task == Task::kMulticlass ? Softmax(logits) : Activate(Activation::kSigmoid, logits);
}

double TotalLoss(Loss loss, const Targets& targets, std::span<const uint32_t> rows, const Matrix& logits) {
  double total = 0;
  for (size_t i = 0; i < rows.size(); ++i) {
    float sum = 0;
    if (loss == Loss::kCrossEntropy && targets.task == Task::kMulticlass) {
      sum = LogSumExp(logits, i) - logits[i][targets.labels[rows[i]]];
    } else {
      for (size_t k = 0; k < logits.cols(); ++k) {
        sum += OutputLoss(loss, targets.HasOutput(rows[i], k) ? logits[i][k] : -logits[i][k]);
      }
    }
    total += static_cast<double>(targets.weights[rows[i]]) * sum;
  }
  return total;
}

void ToGradient(Loss loss, const Targets& targets, std::span<const uint32_t> rows, Matrix& logits) {
  if (loss == Loss::kCrossEntropy) ToProbabilities(targets.task, logits);
  const float share = 1 / static_cast<float>(rows.size());
  for (size_t i = 0; i < rows.size(); ++i) {
    const float weight = targets.weights[rows[i]] * share;
    float* values = logits.data(i);
    if (loss == Loss::kCrossEntropy && targets.task == Task::kMulticlass) {
      values[targets.labels[rows[i]]] -= 1;
      for (float& value : logits[i]) value *= weight;
    } else {
      for (size_t k = 0; k < logits.cols(); ++k) {
        const auto answer = static_cast<float>(targets.HasOutput(rows[i], k));
        const float sign = 2 * answer - 1;
        values[k] = weight * (loss == Loss::kHinge ? -sign * static_cast<float>(sign * values[k] < 1)
                                                   : values[k] - answer);
      }
    }
    std::fill(values + logits.cols(), values + logits.stride(), 0.0F);
  }
}

}  // namespace scorenet
