#pragma once

#include "scorenet/stored/model.pb.h"
#include "scorenet/v1/evaluation.pb.h"
#include "server/analysis/scored_rows.h"

namespace scorenet {

// One model's measures less another's, with paired confidence intervals. Both have scored the same rows, in
// the same classes.
v1::Comparison Compare(const ScoredRows& scored, const stored::Decision& decision, const ScoredRows& rival,
                       const stored::Decision& rival_decision);

}  // namespace scorenet
