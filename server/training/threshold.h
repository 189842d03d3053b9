#pragma once

#include "scorenet/v1/settings.pb.h"
#include "server/analysis/scored_rows.h"
#include "server/model/model.h"
#include "server/training/train.h"

// Chooses a model's decision threshold.
namespace scorenet {

// The positive class, a stated threshold and the scorecard. It fails where the settings do not suit the
// classes, so call it before training.
absl::StatusOr<stored::Decision> DecisionFromSettings(const v1::Settings& settings, const Classes& classes);

// Stores a table of threshold by recall, so that a target recall can be set later without the rows.
void RecordRecalls(const ScoredRows& scored, stored::Statistics& statistics);

// For a multi-label model, gives each class the threshold that suits its F1 on these rows.
void ChooseClassThresholds(const ScoredRows& scored, stored::Decision& decision);

// DecisionFromSettings, with the model's class thresholds, and the threshold for a target recall.
absl::StatusOr<stored::Decision> Decide(const v1::Settings& settings, const Model& model);

// A copy of the version, sharing its weights, with the threshold and any positive class of `change`.
absl::StatusOr<TrainedModel> Rethreshold(TrainedModel version, const v1::Settings& change);

}  // namespace scorenet
