#pragma once

#include <span>

#include "scorenet/stored/model.pb.h"

namespace scorenet {

// The class of a row that has exactly one.
size_t ChooseClass(const stored::Decision& decision, std::span<const float> probabilities);

// Whether a multi-label row is given a class of this probability.
bool IsChosen(const stored::Decision& decision, float probability);

// A two-class row's points on the decision's scorecard.
double PointsOf(const stored::Decision& decision, std::span<const float> probabilities);

}  // namespace scorenet
