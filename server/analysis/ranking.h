#pragma once

#include <vector>

#include "scorenet/v1/evaluation.pb.h"
#include "server/analysis/scored_rows.h"

namespace scorenet {

// Rows in falling order of one class's probability, and the measures that follow from that order.
class Ranking {
 public:
  // Micro-averages the classes in [first_class, end_class), each one-vs-rest.
  Ranking(const ScoredRows& scored, size_t first_class, size_t end_class);

  // ROC AUC, Gini, KS and PR AUC, where there are rows with and without the class.
  void AddAreas(v1::ClassMeasures& measures) const;

  // The deciles, the cut-offs and the curve.
  void AddTables(v1::ClassMeasures& measures) const;

  // Element i is the highest threshold with a recall of at least (i + 1) / steps. Empty with no positives.
  std::vector<float> RecallThresholds(size_t steps) const;

  // The highest F1 of any threshold; 0 with no positives.
  double BestF1() const;

 private:
  // The totals of all rows with at least this score.
  struct Step {
    float score = 0;
    double positives = 0;
    double negatives = 0;
    double scores = 0;

    double rows() const { return positives + negatives; }
  };

  void AddDeciles(v1::ClassMeasures& measures) const;
  v1::CutOff CutAt(double threshold) const;

  // One for each distinct score, after an empty one.
  std::vector<Step> steps_;
};

// 0 where there is nothing to divide by.
inline double Share(double part, double whole) { return whole > 0 ? part / whole : 0; }

}  // namespace scorenet
