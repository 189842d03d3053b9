#include "server/training/learners/dual_solver.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "server/base/background.h"
#include "server/kernels/denormals.h"
#include "server/kernels/elementwise.h"
#include "server/kernels/sparse.h"

namespace scorenet {
namespace {

// A smaller change to a row's logit is not worth a pass over its weights.
// Where a prior is so tight that no row can move its logit far, as in a correction, the bar falls with it.
constexpr float kNegligible = 0.02F;
// Stop once a pass changes the residuals by at most this fraction of what the first pass did.
constexpr double kTolerance = 0.2;

// One dual coordinate step. The weights are a sum of the rows scaled by their residuals (the dual variables).
// Solves residual + change = answer - sigmoid(logit + curvature * change) by Newton's method.
float ResidualChange(float logit, float answer, float residual, float curvature) {
  float moved = logit;
  for (int round = 0; round < 12; ++round) {
    const float p = 1 / (1 + std::exp(-moved));
    const float step = (logit - moved + curvature * (answer - p - residual)) / (1 + curvature * p * (1 - p));
    // The sigmoid has its inflection at 0, and Newton steps across it could oscillate for ever.
    const bool crosses = moved * (moved + step) < 0;
    moved = crosses ? 0 : moved + step;
    if (!crosses && std::abs(step) < 0.1F) break;
  }
  return std::abs(moved - logit) <= kNegligible * std::min(1.0F, curvature) ? 0 : (moved - logit) / curvature;
}

class Solver {
 public:
  Solver(const LinearProblem& problem, float variance, const Matrix* gains)
      : problem_(problem),
        variance_(variance),
        gains_(gains),
        outputs_(problem.targets.outputs()),
        weights_(problem.inputs, outputs_),
        residuals_(problem.rows.rows(), outputs_),
        lengths_(problem.rows.rows(), outputs_),
        logits_(1, outputs_),
        step_(1, outputs_) {}

  // Prefetches the data of two upcoming rows.
  void Prepare(uint32_t near, uint32_t later) const {
    problem_.rows.PrefetchRow(near);
    problem_.rows.PrefetchStart(later);
    for (const Matrix* by_row : {&problem_.offsets, &residuals_, &lengths_}) Prefetch((*by_row)[later]);
    problem_.targets.PrefetchRow(later);
  }

  // Returns how far the row's residuals moved.
  float Visit(uint32_t row, bool is_first) {
    const std::span<const Entry> entries = problem_.rows.Unpack(row, storage_);
    if (is_first) Measure(entries, lengths_[row]);
    std::ranges::copy(problem_.offsets[row], logits_.data());
    GatherRow(entries, weights_, logits_.data());
    const float scale = variance_ * problem_.targets.weights[row];
    float moved = 0;
    for (size_t k = 0; k < outputs_; ++k) {
      const float change = ResidualChange(logits_[0][k], problem_.targets.HasOutput(row, k) ? 1 : 0,
                                          residuals_[row][k], scale * lengths_[row][k]);
      residuals_[row][k] += change;
      step_[0][k] = scale * change;
      moved += std::abs(change);
    }
    if (moved == 0) return 0;
    gains_ != nullptr ? ScatterRow(entries, step_.data(), *gains_, weights_)
                      : ScatterRow(entries, step_.data(), weights_);
    return moved;
  }

  Matrix TakeWeights() { return std::move(weights_); }

 private:
  // For each output, the row's squared norm: the sum of gain * value^2 over its inputs.
  void Measure(std::span<const Entry> entries, std::span<float> lengths) {
    const auto square = [](const Entry& entry) { return entry.value * entry.value; };
    if (gains_ == nullptr) {
      std::ranges::fill(lengths,
                        std::transform_reduce(entries.begin(), entries.end(), 0.0F, std::plus(), square));
      return;
    }
    squares_.resize(entries.size());
    std::ranges::transform(entries, squares_.begin(),
                           [&](const Entry& entry) { return Entry{entry.index, square(entry)}; });
    GatherRow(squares_, *gains_, lengths.data());
  }

  const LinearProblem& problem_;
  float variance_;
  const Matrix* gains_;
  size_t outputs_;
  Matrix weights_;
  Matrix residuals_;
  Matrix lengths_;
  Matrix logits_;
  Matrix step_;
  Array<Entry> storage_;
  Array<Entry> squares_;
};

}  // namespace

Matrix SolveLinear(const LinearProblem& problem, std::span<const uint32_t> chosen, float variance,
                   const Matrix* gains, Random random, const JobMonitor& monitor) {
  constexpr int kMaxPasses = 30;
  const FlushDenormals flush;
  Solver solver(problem, variance, gains);
  std::vector<uint32_t> order(chosen.begin(), chosen.end());
  double first_movement = 0;
  for (int pass = 0; pass < kMaxPasses; ++pass) {
    random.Shuffle(order);
    double movement = 0;
    for (size_t i = 0; i < order.size() && !monitor.cancelled(); ++i) {
      solver.Prepare(order[std::min(i + 2, order.size() - 1)], order[std::min(i + 6, order.size() - 1)]);
      movement += solver.Visit(order[i], pass == 0);
      if (i % 32 == 0) Yield();
    }
    if (pass == 0) first_movement = movement;
    if (movement <= kTolerance * first_movement) break;
  }
  return solver.TakeWeights();
}

void ToOneVsRestLogOdds(Task task, Matrix& logits) {
  if (task != Task::kMulticlass) return;
  Softmax(logits);
  for (size_t row = 0; row < logits.rows(); ++row) {
    for (float& p : logits[row]) p = std::log((p + 1e-6F) / (1 - p + 1e-6F));
  }
}

}  // namespace scorenet
