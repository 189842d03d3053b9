#pragma once

#include "scorenet/v1/scorenet.pb.h"
#include "server/training/train.h"

namespace scorenet {

// Updates `parent` with the job's rows, whose labels are `labelled`. It does not consume the rows, so it can
// be retried on another parent. The same parent and rows give the same model.
absl::StatusOr<TrainedModel> Update(const TrainedModel& parent, const TrainingJob& job,
                                    const LabelledRows& labelled, v1::UpdateMode mode,
                                    const Resources& resources);

}  // namespace scorenet
