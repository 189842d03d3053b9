#pragma once

#include "server/analysis/warning_tally.h"
#include "server/features/encoder.h"
#include "server/table/spool.h"
#include "server/training/resources.h"

namespace scorenet {

struct EncodedSet {
  EncodedStock inputs;
  // As in Notes.
  std::vector<uint8_t> bins;
  // Of each row's inputs.
  std::vector<uint64_t> hashes;
  WarningTally warnings;

  size_t bytes() const;
};

// The same for rows that the model cannot tell apart.
uint64_t HashInputs(const EncodedRows& rows, size_t row);

// RESOURCE_EXHAUSTED once the rows would take over two thirds of the memory.
absl::StatusOr<EncodedSet> EncodeAll(const Encoder& encoder, const Spool& spool, const Resources& resources);

}  // namespace scorenet
