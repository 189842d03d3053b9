#pragma once

#include <array>
#include <string>
#include <vector>

#include "server/model/model.h"

namespace scorenet {

// A field's bins, pooled into as few bands as a reader wants and named for one.
struct Bands {
  std::vector<std::string> labels;
  std::array<uint8_t, Bin::kCount> of_bin{};
};

// `field` counts the binned fields. Its ordinary values get about `parts` bands, even in training rows.
Bands BandsOfField(const Model& model, size_t field, size_t parts);
Bands BandsOfScore(const Model& model);
Bands OneOrdinaryBand();

// The training rows in each bin of the score, which is series 0, or of field `series` - 1.
std::span<const uint64_t> TrainingCounts(const Model& model, size_t series);

}  // namespace scorenet
