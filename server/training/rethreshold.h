#pragma once

#include "server/training/train.h"

namespace scorenet {

// The version with the threshold, and perhaps the positive class, of `change`. Its weights are shared.
absl::StatusOr<Trained> Rethreshold(Trained version, const v1::Settings& change);

}  // namespace scorenet
