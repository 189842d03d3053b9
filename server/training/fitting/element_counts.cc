#include "server/training/fitting/element_counts.h"

#include <algorithm>
#include <cmath>

#include "absl/container/flat_hash_map.h"

namespace scorenet {

absl::StatusOr<std::vector<ElementCounts>> CountElements(const Spool& spool) {
  // Low indices, which are all that dense rows have, skip the hash map.
  const size_t low = std::clamp<size_t>(16 * spool.rows(), 4096, 1 << 20);
  std::vector<ElementCounts> elements;
  absl::flat_hash_map<uint32_t, ElementCounts> high;
  std::vector<Entry> storage;
  RETURN_IF_ERROR(spool.ForEach([&](const Table& table) {
    for (size_t row = 0; row < table.rows; ++row) {
      for (const auto [index, value] : table.NonZeros(row, storage)) {
        if (index >= elements.size() && index < low) elements.resize(index + 1);
        ElementCounts& element = index < low ? elements[index] : high[index];
        if (element.count++ == 0) element = {index, 1, value, value};
        element.min = std::min(element.min, value);
        element.max = std::max(element.max, value);
        element.sum += value;
        element.squares += static_cast<double>(value) * value;
      }
    }
    return absl::OkStatus();
  }));
  std::erase_if(elements, [](const ElementCounts& element) { return element.count == 0; });
  for (const auto& [index, element] : high) elements.push_back(element);
  std::ranges::sort(elements, {}, &ElementCounts::index);
  return elements;
}

float SparseScale(const ElementCounts& element) {
  return static_cast<float>(std::min(1e30, std::sqrt(element.count / element.squares)));
}

}  // namespace scorenet
