#pragma once

#include "server/analysis/warning_tally.h"
#include "server/encoding/encoder.h"
#include "server/table/spool.h"
#include "server/training/learners/training_data.h"

namespace scorenet {

struct EncodedTrainingSet {
  EncodedDataset inputs;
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
absl::StatusOr<EncodedTrainingSet> EncodeAll(const Encoder& encoder, const Spool& spool,
                                             const Resources& resources);

}  // namespace scorenet
