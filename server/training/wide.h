#pragma once

#include <array>
#include <vector>

#include "server/training/dual_solver.h"

namespace scorenet {

// Three linear models of the wide inputs that err in different ways, so that a mixture beats each:
// logistic regression, the same with each input scaled by its naive-Bayes log ratio (Wang and Manning,
// 2012), and naive Bayes itself.
constexpr size_t kWideViews = 3;
using WideWeights = std::array<Matrix, kWideViews>;

// The weight of each view where there are too few rows to tell.
constexpr std::array<double, kWideViews> kWidePriorWeights = {0.4, 0.3, 0.2};

// Thread-safe. The problem must outlive it.
class WideLearner {
 public:
  WideLearner(const LinearProblem& problem, bool has_unit_rows);

  // Uses the labels of these rows alone.
  WideWeights Learn(std::span<const uint32_t> rows, Random random, const Monitor& monitor) const;

 private:
  Matrix LogRatios(std::span<const uint32_t> rows) const;

  const LinearProblem& problem_;
  std::array<float, 2> variances_;
  // For each input: its inverse document frequency, which its values already hold, and its mean square.
  std::vector<float> rarities_;
  std::vector<float> squares_;
};

// logits[i] = rows[chosen[i]] * weights
Matrix WideLogits(const PackedRows& rows, std::span<const uint32_t> chosen, const Matrix& weights);

}  // namespace scorenet
