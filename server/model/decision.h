#pragma once

#include <span>

#include "scorenet/stored/model.pb.h"

// Turns probabilities into predicted classes and scorecard points.
namespace scorenet {

// Single-label: the positive class if it reaches a set threshold, else the likeliest remaining class.
size_t ChooseClass(const stored::Decision& decision, std::span<const float> probabilities);

// Whether a multi-label row is given the class.
bool IsChosen(const stored::Decision& decision, size_t klass, float probability);

// A binary model's credit-scorecard points, which are linear in the log-odds against the positive class.
double PointsOf(const stored::Decision& decision, std::span<const float> probabilities);

}  // namespace scorenet
