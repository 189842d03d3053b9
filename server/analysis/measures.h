#pragma once

#include "scorenet/stored/model.pb.h"
#include "scorenet/v1/evaluation.pb.h"
#include "server/analysis/scored_rows.h"
#include "server/features/labels.h"

namespace scorenet {

enum class Detail { kMeasuresOnly, kWithTables };

v1::Evaluation Measure(const ScoredRows& scored, const Classes& classes, const stored::Decision& decision,
                       Detail detail);

}  // namespace scorenet
