#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "server/labels/targets.h"

namespace scorenet {

// Detects target leakage: fields that alone make under 1/7 of the errors of guessing the majority class.
// `bins` is [rows, fields].
std::vector<size_t> FindLeaks(std::span<const uint8_t> bins, size_t fields, const Targets& targets);

}  // namespace scorenet
