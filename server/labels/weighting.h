#pragma once

#include "scorenet/v1/settings.pb.h"
#include "server/labels/label_reader.h"

// Sample weights and class weights.
namespace scorenet {

// Rescales the weights to a mean of 1, so that their unit does not affect training.
Targets Normalized(Targets targets);

// Applies the class weights, then normalises. A multi-label row takes the highest weight among its classes.
absl::StatusOr<Targets> WithClassWeights(const LabelledRows& labelled, const v1::Settings& settings);

}  // namespace scorenet
