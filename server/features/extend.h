#pragma once

#include <string>
#include <utility>
#include <vector>

#include "server/base/workers.h"
#include "server/features/encoder.h"
#include "server/table/spool.h"

namespace scorenet {

struct ExtendedEncoder {
  stored::Encoder encoder;
  // New sparse inputs, each with the old one that stood for its level until now.
  std::vector<std::pair<uint32_t, uint32_t>> heirs;
  std::vector<std::string> warnings;
};

// The encoder with inputs added, after its own, for the levels, terms, keys, elements and missing values
// that only these rows have. `all_rows` counts the earlier rows too, and `max_wide` the earlier wide inputs.
absl::StatusOr<ExtendedEncoder> Extend(const Encoder& encoder, const Spool& spool, size_t all_rows,
                                       size_t max_wide, Workers& workers);

}  // namespace scorenet
