#pragma once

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
  // As in Forest.sources.
  uint32_t SourceOf(size_t column) const { return sources_[column]; }

  // Writes columns() values. A missing one is NaN.
  void Read(std::span<const float> dense, std::span<const Entry> sparse, float* values) const;

 private:
  const stored::Forest& forest_;
  std::vector<uint32_t> sources_;
  std::vector<Vocabulary> tables_;
};

// What a CodeTable finds a value by.
inline uint64_t CodeKey(float value) {
  return std::isnan(value) ? UINT32_MAX : std::bit_cast<uint32_t>(value);
}

}  // namespace scorenet
