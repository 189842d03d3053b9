#pragma once

#include <span>

#include "server/labels/targets.h"

namespace scorenet {

struct LogOddsChange {
  float from;
  float to;
};

// The log-odds of a class at two sets of logits. It fills in `weights` so that their difference is exactly
// the sum of weights[k] * (to[k] - from[k]).
LogOddsChange ChangeOfLogOdds(Task task, size_t klass, std::span<const float> from, std::span<const float> to,
                              std::span<float> weights);

}  // namespace scorenet
