#pragma once

#include <vector>

#include "server/labels/targets.h"
#include "server/training/encode_all.h"

namespace scorenet {

// A set of rows whose encoded inputs are identical, and the likely reason.
struct EqualRows {
  enum class Cause {
    // They are one row, repeated: by a join, a second export or oversampling.
    kCopying,
    // Its values are so common that independent rows coincide, as new rows will too.
    kChance,
    // The data is a frequency table: each row's weight counts observations that coincide by chance.
    kCounts,
  };

  // Ascending.
  std::vector<uint32_t> rows;
  Cause cause = Cause::kCopying;
  // For kCopying: a cap on how many copies add to the merged row's weight, so that a row repeated far more
  // often than is usual in its class does not dominate.
  size_t max_counted = 1;
  // Whether a validation row is a copy of them.
  bool is_in_validation = false;
};

// Each set of equal rows, ordered by first row. A single row is listed only if the data is a frequency table
// or it equals a validation row. `validation` has the HashInputs of the validation rows.
std::vector<EqualRows> FindEqualRows(const EncodedTrainingSet& set, const Targets& targets,
                                     std::span<const uint64_t> validation);

}  // namespace scorenet
