#pragma once

#include <vector>

#include "server/encoding/inputs.h"

namespace scorenet {

// Input statistics for initialising a network and centring its fields. They use no labels.
struct InputStatistics {
  // For each sparse input in a group, its mean over the rows that have the field; in an ordered group,
  // the mean of it and all later inputs together.
  std::vector<float> shares;
  // The mean squared L2 norm of a row.
  float mean_squared_norm = 1;
  // The mean of each dense input, and then of each sparse one.
  std::vector<float> means;
};

// InputStatistics::shares, from the means of the sparse inputs.
std::vector<float> GroupShares(const InputLayout& layout, std::span<const float> sparse_means);

InputStatistics MeasureInputs(const InputLayout& layout, const EncodedDataset& rows);

}  // namespace scorenet
