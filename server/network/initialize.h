#pragma once

#include <span>

#include "server/base/random.h"
#include "server/network/network.h"

namespace scorenet {

// Random weights that keep the scale of a signal through the layers, given the inputs' mean squared
// length. The outputs start from `prior`, exactly so unless hidden layers are the only way to them.
void Initialize(float energy, std::span<const float> prior, Random& random, Network& network);

}  // namespace scorenet
