#pragma once

#include <vector>

#include "server/features/value_sample.h"

namespace scorenet {

// The points between which a field's effect is linear, ascending: every value if there are few, else
// quantiles. No label goes into them, so held-out rows stay unseen.
std::vector<double> ChooseKnots(const ValueSample& sample);

}  // namespace scorenet
