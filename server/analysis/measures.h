#pragma once

#include <algorithm>
#include <cmath>

#include "scorenet/stored/model.pb.h"
#include "scorenet/v1/evaluation.pb.h"
#include "server/analysis/scored_rows.h"
#include "server/labels/classes.h"

// Classification metrics: accuracy, log loss, Brier score, calibration error, F1 and the confusion matrix.
namespace scorenet {

// Clipped at 1e-7: floats near 1 are 6e-8 apart, so a smaller 1 - p cannot be told from 0.
inline double NegativeLogLikelihood(double probability) { return -std::log(std::max(probability, 1e-7)); }

// Whether the row was given its class or, if multi-label, exactly its classes.
bool IsCorrect(const ScoredRows& scored, size_t row, const stored::Decision& decision);

enum class Detail { kMeasuresOnly, kWithTables };

v1::Evaluation Measure(const ScoredRows& scored, const Classes& classes, const stored::Decision& decision,
                       Detail detail);

}  // namespace scorenet
