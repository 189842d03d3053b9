#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "server/labels/targets.h"

namespace scorenet {

// The fields that give the label away: each alone makes under a seventh of the mistakes of a blind guess.
// `bins` is [rows, fields].
std::vector<size_t> FindLeaks(std::span<const uint8_t> bins, size_t fields, const Targets& targets);

}  // namespace scorenet
