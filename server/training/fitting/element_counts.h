#pragma once

#include <cstdint>
#include <vector>

#include "server/table/spool.h"

namespace scorenet {

// The non-zeros of one element of some vectors.
struct ElementCounts {
  uint32_t index = 0;
  uint32_t count = 0;
  float min = 0;
  float max = 0;
  double sum = 0;
  double squares = 0;
};

// Each element that is ever non-zero, in the order of the indices. It costs the non-zeros, not the width.
absl::StatusOr<std::vector<ElementCounts>> CountElements(const Spool& spool);

// What makes the element's non-zeros about 1.
float SparseScale(const ElementCounts& element);

}  // namespace scorenet
