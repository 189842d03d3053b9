#pragma once

#include <span>

#include "scorenet/v1/drift.pb.h"
#include "server/model/model.h"

namespace scorenet {

// Measures drift as the population stability index (PSI) between histograms of training and served rows.
// Counts are laid out as Statistics.bin_counts; they hold no row data, and can be summed.

// Adds rows to `counts` by their probabilities, [rows, classes], and by their cells' bins.
void CountScores(const Model& model, std::span<const float> probabilities, std::span<uint64_t> counts);
void CountBins(std::span<const uint8_t> bins, std::span<uint64_t> counts);

// Makes these rows the ones that the model's traffic is compared with.
void RecordDriftReference(std::span<const float> probabilities, std::span<const uint8_t> bins, Model& model);

// Fills in all of the message except `version` and `hours`.
v1::Drift MeasureDrift(const Model& model, std::span<const uint64_t> counts);

}  // namespace scorenet
