#pragma once

#include "scorenet/v1/settings.pb.h"
#include "server/analysis/scored_rows.h"
#include "server/model/model.h"
#include "server/training/train.h"

namespace scorenet {

// The positive class, a stated threshold and the scorecard. It fails where the settings do not suit the
// classes, so call it before training.
absl::StatusOr<stored::Decision> StatedDecision(const v1::Settings& settings, const Classes& classes);

// Keeps what is needed to choose a threshold for any recall later.
void RecordRecalls(const ScoredRows& scored, stored::Statistics& statistics);

// StatedDecision, with the threshold for a target recall too.
absl::StatusOr<stored::Decision> Decide(const v1::Settings& settings, const Model& model);

// The version with the threshold, and perhaps the positive class, of `change`. Its weights are shared.
absl::StatusOr<TrainedModel> Rethreshold(TrainedModel version, const v1::Settings& change);

}  // namespace scorenet
