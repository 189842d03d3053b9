#pragma once

#include <vector>

#include "server/labels/targets.h"
#include "server/training/encode_all.h"

namespace scorenet {

// Rows that are equal in all that the model reads.
struct EqualRows {
  enum class Cause {
    // They are one row, repeated: by a join, a second export or oversampling.
    kCopying,
    // Its values are so common that independent rows coincide, as new rows will too.
    kChance,
    // They are rows of a table of counts, and by their weights many that coincide by chance.
    kCounts,
  };

  // Ascending.
  std::vector<uint32_t> rows;
  Cause cause = Cause::kCopying;
  // Of copies: the most rows that they may count as, so that one which is repeated far more often than is
  // usual in its class does not outweigh the others.
  size_t max_counted = 1;
  // Whether a validation row is a copy of them.
  bool is_in_validation = false;
};

// Each set of equal rows, in the order of their first rows. A row on its own is listed only if it is a count
// or equals a validation row. `validation` has the HashInputs of those.
std::vector<EqualRows> FindEqualRows(const EncodedTrainingSet& set, const Targets& targets,
                                     std::span<const uint64_t> validation);

}  // namespace scorenet
