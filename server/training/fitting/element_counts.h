#pragma once

#include <cstdint>
#include <vector>

#include "server/table/spool.h"

namespace scorenet {

// Statistics of the non-zero values of one vector element (one feature).
struct ElementCounts {
  uint32_t index = 0;
  uint32_t count = 0;
  float min = 0;
  float max = 0;
  double sum = 0;
  double squares = 0;
};

// Each element that is ever non-zero, by index. The cost is O(non-zeros), whatever the width.
absl::StatusOr<std::vector<ElementCounts>> CountElements(const Spool& spool);

// The factor that scales the element's non-zero values to a root mean square of 1.
float SparseScale(const ElementCounts& element);

}  // namespace scorenet
