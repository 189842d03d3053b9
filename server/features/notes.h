#pragma once

#include <cstdint>
#include <iterator>
#include <string>
#include <string_view>
#include <vector>

namespace scorenet {

// A doubt about a cell that was scored all the same.
struct Warning {
  size_t row;
  // Into the model.
  std::string_view field;
  std::string message;
};

// What encoding noticed beside the inputs.
struct Notes {
  std::vector<Warning> warnings;
  // Of vectors, only every so many rows get bins: for all, they would cost a good part of the scoring.
  size_t binned_vector_stride = 32;
  // The Bin of each cell: [rows, BinnedFields].
  std::vector<uint8_t> bins;

  void Append(Notes&& later) {
    std::move(later.warnings.begin(), later.warnings.end(), std::back_inserter(warnings));
    bins.insert(bins.end(), later.bins.begin(), later.bins.end());
  }
};

}  // namespace scorenet
