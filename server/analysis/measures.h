#pragma once

#include <algorithm>
#include <cmath>

#include "scorenet/stored/model.pb.h"
#include "scorenet/v1/evaluation.pb.h"
#include "server/analysis/scored_rows.h"
#include "server/labels/classes.h"

namespace scorenet {

// A float next to 1 is 1 - 6e-8, so a smaller probability of the other outcome cannot be told from 0.
inline double NegativeLogLikelihood(double probability) { return -std::log(std::max(probability, 1e-7)); }

enum class Detail { kMeasuresOnly, kWithTables };

v1::Evaluation Measure(const ScoredRows& scored, const Classes& classes, const stored::Decision& decision,
                       Detail detail);

}  // namespace scorenet
