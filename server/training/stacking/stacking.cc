#include "server/training/stacking/stacking.h"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <numeric>

#include "server/kernels/elementwise.h"
#include "server/network/loss.h"

namespace scorenet {
namespace {

// A ridge penalty towards the prior, worth a few rows. Without it, weights diverge on separable data.
constexpr double kWeightRidge = 1;
constexpr size_t kMaxLogits = 400'000;

// Fits outputs that share their weights: all those of a softmax, or else a single one. The unknowns are
// the weights and then the shifts.
class StackingProblem {
 public:
  StackingProblem(std::span<const BaseLogits> bases, const Targets& targets, std::span<const uint32_t> rows,
                  size_t first_output, size_t outputs, double shift_ridge)
      : bases_(bases), outputs_(outputs), logits_(bases.size()) {
    prior_.setZero(static_cast<Eigen::Index>(bases.size() + outputs));
    ridge_.setConstant(prior_.size(), shift_ridge).head(weights()).setConstant(kWeightRidge);
    for (int v = 0; v < weights(); ++v) prior_[v] = bases[v].prior_weight;
    targets_.task = outputs > 1 ? Task::kMulticlass : Task::kBinary;
    targets_.classes = std::max<size_t>(2, outputs);
    const size_t stride = 1 + rows.size() / std::max(kMaxLogits / outputs, 10 * outputs);
    for (size_t i = 0; i < rows.size(); i += stride) {
      rows_.push_back(rows_.size());
      targets_.labels.push_back(outputs > 1 ? targets.labels[rows[i]]
                                            : targets.HasOutput(rows[i], first_output));
      targets_.weights.push_back(targets.weights[rows[i]]);
      for (size_t v = 0; v < bases.size(); ++v) {
        logits_[v].Resize(rows_.size(), outputs);
        std::copy_n(bases[v].logits.data(i) + first_output, outputs, logits_[v].data(rows_.back()));
      }
    }
  }

  // Newton's method with a backtracking line search.
  Eigen::VectorXd Solve() const {
    Eigen::VectorXd unknowns = prior_;
    double loss = LossAt(unknowns);
    for (int round = 0; round < 50; ++round) {
      Eigen::VectorXd step = NewtonStep(unknowns);
      const double before = loss;
      for (int halvings = 0; halvings < 20 && loss == before; ++halvings, step /= 2) {
        loss = std::min(loss, LossAt(unknowns + step));
        if (loss < before) unknowns += step;
      }
      if (before - loss < 1e-5 * loss) break;
    }
    return unknowns;
  }

 private:
  // The loss's gradient and Hessian. The terms between two shifts are left out, so the cost is linear in the
  // outputs.
  struct Derivatives {
    Eigen::VectorXd gradient;
    // [unknowns, weights]
    Eigen::MatrixXd weight_hessian;
    Eigen::VectorXd shift_diagonal;
  };

  Eigen::Index weights() const { return static_cast<Eigen::Index>(bases_.size()); }

  Matrix LogitsAt(const Eigen::VectorXd& unknowns) const {
    Matrix mixed(rows_.size(), outputs_);
    for (size_t row = 0; row < rows_.size(); ++row)
      std::copy_n(&unknowns[weights()], outputs_, mixed.data(row));
    for (int v = 0; v < weights(); ++v) Blend(1, static_cast<float>(unknowns[v]), logits_[v], mixed);
    return mixed;
  }

  double LossAt(const Eigen::VectorXd& unknowns) const {
    return TotalLoss(Loss::kCrossEntropy, targets_, rows_, LogitsAt(unknowns)) +
           ridge_.dot((unknowns - prior_).cwiseAbs2()) / 2;
  }

  Derivatives DerivativesAt(const Eigen::VectorXd& unknowns) const {
    Derivatives sum{ridge_.cwiseProduct(unknowns - prior_), Eigen::MatrixXd::Zero(unknowns.size(), weights()),
                    ridge_};
    sum.weight_hessian.diagonal() = ridge_.head(weights());
    Matrix probabilities = LogitsAt(unknowns);
    ToProbabilities(targets_.task, probabilities);
    for (size_t row = 0; row < rows_.size(); ++row) {
      const double weight = targets_.weights[row];
      for (size_t k = 0; k < outputs_; ++k) {
        const double p = probabilities[row][k];
        sum.gradient[weights() + k] += weight * (p - (targets_.HasOutput(row, k) ? 1 : 0));
        // Twice the diagonal bounds the Hessian of a softmax's shifts.
        sum.shift_diagonal[weights() + k] += weight * p * (1 - p) * (outputs_ > 1 ? 2 : 1);
      }
      for (int v = 0; v < weights(); ++v) AddWeightTerms(row, v, probabilities[row], sum);
    }
    return sum;
  }

  void AddWeightTerms(size_t row, int v, std::span<const float> probabilities, Derivatives& sum) const {
    const double weight = targets_.weights[row];
    const float* const logits = logits_[v].data(row);
    const double mean = std::transform_reduce(probabilities.begin(), probabilities.end(), logits, 0.0);
    // Sums that stay in registers are several times faster than those in `sum`.
    double slope = 0;
    thread_local std::vector<double> spreads;
    spreads.resize(outputs_);
    for (size_t k = 0; k < outputs_; ++k) {
      const double p = probabilities[k];
      slope += weight * (p - (targets_.HasOutput(row, k) ? 1 : 0)) * logits[k];
      spreads[k] = weight * p * (logits[k] - mean);
      sum.weight_hessian(weights() + k, v) += spreads[k];
    }
    sum.gradient[v] += slope;
    for (int u = 0; u < weights(); ++u)
      sum.weight_hessian(u, v) +=
          std::transform_reduce(spreads.begin(), spreads.end(), logits_[u].data(row), 0.0);
  }

  // Projected Gauss-Seidel, since the weights have lower bounds, which Eigen's own solvers do not take.
  Eigen::VectorXd NewtonStep(const Eigen::VectorXd& unknowns) const {
    const auto [gradient, hessian, diagonal] = DerivativesAt(unknowns);
    const Eigen::Index shifts = unknowns.size() - weights();
    Eigen::VectorXd step = Eigen::VectorXd::Zero(unknowns.size());
    for (int sweep = 0; sweep < 300; ++sweep) {
      for (int v = 0; v < weights(); ++v) {
        step[v] = std::max(step[v] - (gradient[v] + hessian.col(v).dot(step)) / std::abs(hessian(v, v)),
                           bases_[v].min_weight - unknowns[v]);
      }
      step.tail(shifts) =
          -(gradient.tail(shifts) + hessian.bottomRows(shifts).lazyProduct(step.head(weights())))
               .cwiseQuotient(diagonal.tail(shifts));
    }
    return step;
  }

  std::span<const BaseLogits> bases_;
  size_t outputs_;
  Targets targets_;
  std::vector<uint32_t> rows_;
  std::vector<Matrix> logits_;
  Eigen::VectorXd prior_;
  Eigen::VectorXd ridge_;
};

}  // namespace

std::vector<float> StackingWeights::RelativeToFirst(size_t base) const {
  std::vector<float> factors(shifts.size());
  std::ranges::transform(weights[base], weights[0], factors.begin(), std::divides());
  return factors;
}

Matrix StackingWeights::Apply(std::span<const BaseLogits> bases) const {
  Matrix mixed(bases.front().logits.rows(), shifts.size());
  for (size_t row = 0; row < mixed.rows(); ++row) {
    std::ranges::copy(shifts, mixed.data(row));
    for (size_t v = 0; v < bases.size(); ++v) {
      for (size_t k = 0; k < shifts.size(); ++k) mixed[row][k] += weights[v][k] * bases[v].logits[row][k];
    }
  }
  return mixed;
}

Matrix SelectRows(const Matrix& matrix, std::span<const uint32_t> rows) {
  Matrix chosen(rows.size(), matrix.cols());
  for (size_t i = 0; i < rows.size(); ++i) std::ranges::copy(matrix[rows[i]], chosen.data(i));
  return chosen;
}

double MeanLogLoss(const Matrix& logits, const Targets& targets, std::span<const uint32_t> rows) {
  return TotalLoss(Loss::kCrossEntropy, targets, rows, logits) / TotalWeight(targets, rows);
}

void PlaceRows(const Matrix& chosen, std::span<const uint32_t> rows, Matrix& matrix) {
  for (size_t i = 0; i < rows.size(); ++i) std::ranges::copy(chosen[i], matrix.data(rows[i]));
}

double StackedLoss(std::span<const Matrix* const> logits, const Targets& targets,
                   std::span<const uint32_t> rows) {
  std::vector<BaseLogits> bases;
  for (const Matrix* own : logits)
    bases.push_back({SelectRows(*own, rows), 1.0 / static_cast<double>(logits.size()), 0});
  return MeanLogLoss(FitStacking(bases, targets, rows).Apply(bases), targets, rows);
}

bool IsWorthwhile(double loss_without, double loss_with, size_t rows, double min_share) {
  // A few nats over all the rows come by chance, and where a model is all but certain a share of its loss is
  // nothing.
  constexpr double kChanceNats = 4;
  return loss_without - loss_with >=
         std::max({min_share * loss_without, kChanceNats / static_cast<double>(rows), 3e-4});
}

StackingWeights FitStacking(std::span<const BaseLogits> bases, const Targets& targets,
                            std::span<const uint32_t> rows, double shift_ridge) {
  const size_t together = targets.task == Task::kMulticlass ? targets.outputs() : 1;
  StackingWeights stack{.weights = std::vector<std::vector<float>>(bases.size())};
  for (size_t first = 0; first < targets.outputs(); first += together) {
    const Eigen::VectorXd unknowns =
        StackingProblem(bases, targets, rows, first, together, shift_ridge).Solve();
    for (size_t v = 0; v < bases.size(); ++v)
      stack.weights[v].resize(first + together, static_cast<float>(unknowns[v]));
    stack.shifts.insert(stack.shifts.end(), unknowns.begin() + static_cast<ptrdiff_t>(bases.size()),
                        unknowns.end());
  }
  return stack;
}

}  // namespace scorenet
