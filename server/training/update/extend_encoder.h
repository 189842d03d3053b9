#pragma once

#include <string>
#include <utility>
#include <vector>

#include "server/base/thread_pool.h"
#include "server/encoding/encoder.h"
#include "server/table/spool.h"

namespace scorenet {

struct ExtendedEncoder {
  stored::Encoder encoder;
  // New sparse inputs, each with the old one that stood for its level until now.
  std::vector<std::pair<uint32_t, uint32_t>> split_inputs;
  // The same for the inputs of scales that were lengthened, and so moved. The old ones are no longer used.
  std::vector<std::pair<uint32_t, uint32_t>> moved;
  std::vector<std::string> warnings;
};

struct ExtendOptions {
  // Both count those of the earlier rows too.
  size_t all_rows;
  size_t max_wide;
  // Whether a scale grows to take in values beyond its ends.
  bool extends_knots;
};

// The encoder with inputs added, after its own, for the levels, terms, keys, elements and missing values
// that only these rows have.
absl::StatusOr<ExtendedEncoder> Extend(const Encoder& encoder, const Spool& spool,
                                       const ExtendOptions& options, ThreadPool& workers);

}  // namespace scorenet
