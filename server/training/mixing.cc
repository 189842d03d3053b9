#include "server/training/mixing.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>

#include "server/kernels/elementwise.h"
#include "server/network/loss.h"

namespace scorenet {
namespace {

// Both pull towards the prior about as hard as a few rows would. Without them, a slope runs away on rows
// that are all classified correctly.
constexpr double kWeightRidge = 1;
constexpr double kShiftRidge = 0.2;
constexpr size_t kMaxLogits = 400'000;

// Fits outputs that share their weights: all those of a softmax, or else a single one. The unknowns are
// the weights and then the shifts.
class Problem {
 public:
  Problem(std::span<const View> views, const Targets& targets, std::span<const uint32_t> rows,
          size_t first_output, size_t outputs)
      : views_(views), outputs_(outputs), logits_(views.size()) {
    targets_.task = outputs > 1 ? Task::kMulticlass : Task::kBinary;
    targets_.classes = std::max<size_t>(2, outputs);
    const size_t stride = 1 + rows.size() / std::max(kMaxLogits / outputs, 10 * outputs);
    for (size_t i = 0; i < rows.size(); i += stride) {
      rows_.push_back(rows_.size());
      targets_.labels.push_back(outputs > 1 ? targets.labels[rows[i]]
                                            : targets.HasOutput(rows[i], first_output));
      targets_.weights.push_back(targets.weights[rows[i]]);
      for (size_t v = 0; v < views.size(); ++v) {
        logits_[v].Resize(rows_.size(), outputs);
        std::copy_n(views[v].logits->data(i) + first_output, outputs, logits_[v].data(rows_.back()));
      }
    }
  }

  // Newton's method, halving any step that does not help.
  std::vector<double> Solve() const {
    std::vector<double> unknowns(views_.size() + outputs_);
    for (size_t v = 0; v < views_.size(); ++v) unknowns[v] = views_[v].prior_weight;
    double loss = LossAt(unknowns);
    for (int round = 0; round < 50; ++round) {
      const std::vector<double> step = NewtonStep(unknowns);
      const double before = loss;
      for (int halvings = 0; halvings < 20 && loss == before; ++halvings) {
        std::vector<double> trial = unknowns;
        for (size_t i = 0; i < trial.size(); ++i) trial[i] += std::ldexp(step[i], -halvings);
        if (const double tried = LossAt(trial); tried < loss)
          std::tie(loss, unknowns) = std::pair(tried, trial);
      }
      if (before - loss < 1e-5 * loss) break;
    }
    return unknowns;
  }

 private:
  // The loss's slope and curvature. That between two shifts is left out, so this is linear in the outputs.
  struct Quadratic {
    std::vector<double> slope;
    // [views][unknowns]
    std::vector<std::vector<double>> coupling;
    std::vector<double> diagonal;
  };

  double RidgeOf(size_t i) const { return i < views_.size() ? kWeightRidge : kShiftRidge; }
  double PriorOf(size_t i) const { return i < views_.size() ? views_[i].prior_weight : 0; }

  Matrix Mix(const std::vector<double>& unknowns) const {
    Matrix mixed(rows_.size(), outputs_);
    for (size_t row = 0; row < rows_.size(); ++row)
      std::copy_n(&unknowns[views_.size()], outputs_, mixed.data(row));
    for (size_t v = 0; v < views_.size(); ++v) Blend(1, static_cast<float>(unknowns[v]), logits_[v], mixed);
    return mixed;
  }

  double LossAt(const std::vector<double>& unknowns) const {
    double loss = TotalLoss(Loss::kCrossEntropy, targets_, rows_, Mix(unknowns));
    for (size_t i = 0; i < unknowns.size(); ++i)
      loss += RidgeOf(i) / 2 * std::pow(unknowns[i] - PriorOf(i), 2);
    return loss;
  }

  void AddRow(size_t row, std::span<const float> probabilities, std::vector<double>& means,
              Quadratic& quadratic) const {
    const size_t views = views_.size();
    const double weight = targets_.weights[row];
    for (size_t v = 0; v < views; ++v)
      means[v] = std::transform_reduce(probabilities.begin(), probabilities.end(), logits_[v].data(row), 0.0);
    for (size_t k = 0; k < outputs_; ++k) {
      const double p = probabilities[k];
      const double error = weight * (p - (targets_.HasOutput(row, k) ? 1 : 0));
      quadratic.slope[views + k] += error;
      // Twice the diagonal bounds the curvature of a softmax's shifts.
      quadratic.diagonal[views + k] += weight * p * (1 - p) * (outputs_ > 1 ? 2 : 1);
      for (size_t v = 0; v < views; ++v) {
        quadratic.slope[v] += error * logits_[v][row][k];
        const double spread = weight * p * (logits_[v][row][k] - means[v]);
        quadratic.coupling[v][views + k] += spread;
        for (size_t u = 0; u < views; ++u) quadratic.coupling[v][u] += spread * logits_[u][row][k];
      }
    }
  }

  // Minimises the quadratic one unknown at a time, which keeps the weights within their bounds.
  std::vector<double> NewtonStep(const std::vector<double>& unknowns) const {
    const size_t views = views_.size();
    const std::vector<double> zeros(unknowns.size());
    Quadratic quadratic{zeros, {views, zeros}, zeros};
    Matrix probabilities = Mix(unknowns);
    ToProbabilities(targets_.task, probabilities);
    std::vector<double> means(views);
    for (size_t row = 0; row < rows_.size(); ++row) AddRow(row, probabilities[row], means, quadratic);

    std::vector<double> step = zeros;
    for (int sweep = 0; sweep < 300; ++sweep) {
      for (size_t i = 0; i < step.size(); ++i) {
        double slope = quadratic.slope[i] + RidgeOf(i) * (unknowns[i] + step[i] - PriorOf(i));
        if (i < views) {
          slope += std::transform_reduce(step.begin(), step.end(), quadratic.coupling[i].begin(), 0.0);
          step[i] = std::max(step[i] - slope / (std::abs(quadratic.coupling[i][i]) + RidgeOf(i)),
                             views_[i].least_weight - unknowns[i]);
        } else {
          for (size_t v = 0; v < views; ++v) slope += quadratic.coupling[v][i] * step[v];
          step[i] -= (slope + quadratic.diagonal[i] * step[i]) / (quadratic.diagonal[i] + RidgeOf(i));
        }
      }
    }
    return step;
  }

  std::span<const View> views_;
  size_t outputs_;
  Targets targets_;
  std::vector<uint32_t> rows_;
  std::vector<Matrix> logits_;
};

}  // namespace

Matrix Mixture::Apply(std::span<const View> views) const {
  Matrix mixed(views.front().logits->rows(), shifts.size());
  for (size_t row = 0; row < mixed.rows(); ++row) {
    std::ranges::copy(shifts, mixed.data(row));
    for (size_t v = 0; v < views.size(); ++v) {
      for (size_t k = 0; k < shifts.size(); ++k) mixed[row][k] += weights[v][k] * (*views[v].logits)[row][k];
    }
  }
  return mixed;
}

Mixture FitMixture(std::span<const View> views, const Targets& targets, std::span<const uint32_t> rows) {
  const size_t together = targets.task == Task::kMulticlass ? targets.outputs() : 1;
  Mixture mixture{.weights = std::vector<std::vector<float>>(views.size())};
  for (size_t first = 0; first < targets.outputs(); first += together) {
    const std::vector<double> unknowns = Problem(views, targets, rows, first, together).Solve();
    for (size_t v = 0; v < views.size(); ++v)
      mixture.weights[v].resize(first + together, static_cast<float>(unknowns[v]));
    mixture.shifts.insert(mixture.shifts.end(), unknowns.begin() + static_cast<ptrdiff_t>(views.size()),
                          unknowns.end());
  }
  return mixture;
}

}  // namespace scorenet
