#pragma once

#include <span>

#include "server/labels/targets.h"

// Writes a change in one class's log-odds as a weighted sum of the changes in the logits, for explanations.
namespace scorenet {

struct LogOddsChange {
  float from;
  float to;
};

// Returns the class's log-odds at the logits `from` and `to`, and fills in `weights` so that the change is
// exactly the sum of weights[k] * (to[k] - from[k]).
LogOddsChange ChangeOfLogOdds(Task task, size_t klass, std::span<const float> from, std::span<const float> to,
                              std::span<float> weights);

}  // namespace scorenet
