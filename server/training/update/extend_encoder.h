#pragma once

#include <string>
#include <utility>
#include <vector>

#include "server/base/thread_pool.h"
#include "server/encoding/encoder.h"
#include "server/table/spool.h"

// Extends a fitted encoder to the new values in an update's rows.
namespace scorenet {

struct ExtendedEncoder {
  stored::Encoder encoder;
  // (new, old) pairs of sparse inputs: the old one encoded the new one's level until now.
  std::vector<std::pair<uint32_t, uint32_t>> copied_inputs;
  // (new, old) pairs for inputs renumbered because their field gained knots. The old ones go unused.
  std::vector<std::pair<uint32_t, uint32_t>> moved;
  std::vector<std::string> warnings;
};

struct ExtendOptions {
  // Both are totals that include the earlier training.
  size_t all_rows;
  size_t max_wide;
  // Whether knots are added, and dense elements rescaled, for values outside the training range.
  bool extends_knots;
};

// The encoder with inputs added, after its own, for the levels, terms, keys, elements and missing values
// that only these rows have.
absl::StatusOr<ExtendedEncoder> Extend(const Encoder& encoder, const Spool& spool,
                                       const ExtendOptions& options, ThreadPool& workers);

}  // namespace scorenet
