#pragma once

#include <optional>

#include "absl/container/flat_hash_map.h"
#include "server/encoding/reading.h"
#include "server/text/vocabulary.h"

namespace scorenet {

// Finds a cell among a category's levels. Immutable and thread-safe.
class LevelIndex {
 public:
  explicit LevelIndex(const stored::Field& category);

  struct Match {
    uint32_t position;
    // Whether only a looser comparison matched: as 2134 matches 02134, whose zero a spreadsheet dropped.
    bool is_loose = false;
  };
  std::optional<Match> Find(const Cell& cell) const;

 private:
  static constexpr uint32_t kAmbiguous = UINT32_MAX;

  Matching matching_;
  Vocabulary positions_;
  absl::flat_hash_map<uint64_t, uint32_t> by_value_;
};

}  // namespace scorenet
