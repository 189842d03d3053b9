#pragma once

#include "scorenet/stored/model.pb.h"
#include "server/analysis/scored_rows.h"

// Log-loss comparisons with standard errors: against the base rates, or between two models.
namespace scorenet {

// Below this many rows a model cannot be calibrated or evaluated, and the served networks train on them all.
constexpr size_t kFewRows = 40;

// A figure that was measured on some rows, and its standard error.
struct Estimate {
  double value = 0;
  double error = 0;

  // The ends of its 95% confidence interval.
  double low() const { return value - 1.96 * error; }
  double high() const { return value + 1.96 * error; }
};

// The weighted mean of a value for each row.
class WeightedMean {
 public:
  void Add(double value, double weight);
  Estimate Get() const;

 private:
  double weights_ = 0;
  double squared_weights_ = 0;
  double sum_ = 0;
  double squares_ = 0;
};

// The log-loss skill score (McFadden's R^2): 1 - loss / the loss of predicting the base rates.
Estimate MeasureSkill(const ScoredRows& scored);

// Whether a model does so much better on some rows than it did on held-out ones that it must have trained on
// them.
bool SeemsMemorised(Estimate skill, const stored::Statistics& model);

struct LossComparison {
  double loss;
  double rival_loss;
  // loss - rival_loss, paired row by row.
  Estimate excess;
};

// The log losses of two models on the same rows.
LossComparison CompareLosses(const ScoredRows& scored, const ScoredRows& rival);

}  // namespace scorenet
