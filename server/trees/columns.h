#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <vector>

#include "scorenet/stored/model.pb.h"
#include "server/encoding/inputs.h"
#include "server/text/vocabulary.h"

namespace scorenet {

// Reads the columns that a forest splits on off encoded rows. Immutable; the forest must outlive it.
class ColumnReader {
 public:
  explicit ColumnReader(const stored::Forest& forest);

  // With those of the tables.
  size_t columns() const { return sources_.size(); }
  // As in Forest.sources. A ratio has two, and any other column the same one twice; each answers for half of
  // it.
  std::array<uint32_t, 2> SourcesOf(size_t column) const { return sources_[column]; }

  // Writes columns() values. A missing one is NaN.
  void Read(std::span<const float> dense, std::span<const Entry> sparse, float* values) const;

 private:
  const stored::Forest& forest_;
  std::vector<std::array<uint32_t, 2>> sources_;
  std::vector<Vocabulary> tables_;
};

// NaN if either is, or both are 0. It is rounded, so that equal amounts give 1 whatever encoding did to their
// last bits.
inline float RatioOf(float numerator, float denominator) {
  constexpr uint32_t kDropped = 0x7f;
  const float ratio = std::clamp(numerator / denominator, -1e30F, 1e30F);
  return std::isnan(ratio)
             ? ratio
             : std::bit_cast<float>((std::bit_cast<uint32_t>(ratio) + kDropped / 2) & ~kDropped);
}

// What a CodeTable finds a value by.
inline uint64_t CodeKey(float value) {
  return std::isnan(value) ? UINT32_MAX : std::bit_cast<uint32_t>(value);
}

}  // namespace scorenet
