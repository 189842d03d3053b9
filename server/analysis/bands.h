#pragma once

#include <array>
#include <string>
#include <vector>

#include "server/model/model.h"

namespace scorenet {

// A field's fine bins, merged into a few labelled bands for reports.
struct Bands {
  std::vector<std::string> labels;
  std::array<uint8_t, Bin::kCount> of_bin{};
};

// `field` is an index among the binned fields. Ordinary values get about `parts` equal-frequency bands.
Bands BandsOfField(const Model& model, size_t field, size_t parts);
Bands BandsOfScore(const Model& model);
Bands OneOrdinaryBand();

// The training rows in each bin of the score, which is series 0, or of field `series` - 1.
std::span<const uint64_t> TrainingCounts(const Model& model, size_t series);

}  // namespace scorenet
