#pragma once

#include <cstdint>
#include <span>

#include "server/labels/targets.h"

namespace scorenet {

// A non-owning view of rows' labels and predicted probabilities.
struct ScoredRows {
  const Targets& targets;
  // [targets.rows(), classes]
  std::span<const float> probabilities;
  // The rows that count.
  std::span<const uint32_t> rows;
  // The classes that the rows were given. If null, they follow from the probabilities.
  const Targets* given = nullptr;

  std::span<const float> Of(size_t row) const {
    return probabilities.subspan(row * targets.classes, targets.classes);
  }
};

}  // namespace scorenet
