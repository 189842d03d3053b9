#pragma once

#include "scorenet/v1/settings.pb.h"
#include "server/labels/label_reader.h"

namespace scorenet {

// The targets with weights that average 1, so that their unit does not change the training.
Targets Normalized(Targets targets);

// The same with the class weights applied first. A multi-label row takes the highest of its classes'.
absl::StatusOr<Targets> WithClassWeights(const LabelledRows& labelled, const v1::Settings& settings);

}  // namespace scorenet
