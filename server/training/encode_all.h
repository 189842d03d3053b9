#pragma once

#include "server/analysis/warning_tally.h"
#include "server/encoding/encoder.h"
#include "server/table/spool.h"
#include "server/training/stacking/training_data.h"

// Encodes all the training rows into model inputs, in memory.
namespace scorenet {

struct EncodedTrainingSet {
  EncodedDataset inputs;
  // The drift bin of each cell, as in EncodingNotes::bins.
  std::vector<uint8_t> bins;
  // HashInputs of each row.
  std::vector<uint64_t> hashes;
  WarningTally warnings;

  size_t bytes() const;
};

// A hash of the row's inputs: equal for rows that the model cannot tell apart.
uint64_t HashInputs(const EncodedRows& rows, size_t row);

// RESOURCE_EXHAUSTED once the rows would take over two thirds of the memory.
absl::StatusOr<EncodedTrainingSet> EncodeAll(const Encoder& encoder, const Spool& spool,
                                             const Resources& resources);

}  // namespace scorenet
