#pragma once

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "scorenet/stored/model.pb.h"

namespace scorenet {

// A cell's histogram bin for drift monitoring: one of these, or kOrdinary plus its value's coarse position.
// Stored counts are indexed by bin, so the bins must never change.
struct Bin {
  static constexpr uint8_t kMissing = 0;
  static constexpr uint8_t kUnseen = 1;
  static constexpr uint8_t kSpecial = 2;
  static constexpr uint8_t kOrdinary = 3;
  static constexpr size_t kCount = 80;

  static constexpr uint8_t Ordinary(size_t position) { return std::min(kOrdinary + position, kCount - 1); }
};

// A value's position is the index of the knot below it, shifted right by this much to fit the bins.
inline int BinShift(const stored::Field& field) {
  return static_cast<size_t>(field.knots_size()) > Bin::kCount - Bin::kOrdinary ? 1 : 0;
}

// A vector's first 256 dense elements are binned by z-score, in steps of 1/4 from -4 to 4.
constexpr size_t kBinnedElements = 256;
constexpr float kPositionsPerDeviation = 4;
constexpr float kCentrePosition = 16;

inline void BinElements(std::span<const float> standardised, uint8_t* bins) {
  for (const float value : standardised) {
    // Clamping as integers has no branch to mispredict.
    const auto position = static_cast<int64_t>(value * kPositionsPerDeviation + kCentrePosition);
    *bins++ =
        Bin::kOrdinary + std::clamp<int64_t>(position, 0, 2 * static_cast<int64_t>(kCentrePosition) - 1);
  }
}

// How many fields, or dense elements, have bins.
inline size_t BinnedFields(const stored::Encoder& encoder) {
  return encoder.has_vectors() ? std::min<size_t>(encoder.dense(), kBinnedElements) : encoder.fields_size();
}

// A warning about a cell that was still scored.
struct Warning {
  size_t row;
  // A view into the model's encoder.
  std::string_view field;
  std::string message;
};

// By-products of encoding: warnings, and bins for drift monitoring.
struct EncodingNotes {
  std::vector<Warning> warnings;
  // For vectors, only one row in this many is binned, as binning all would slow scoring noticeably.
  size_t binned_vector_stride = 32;
  // The Bin of each cell: [rows, BinnedFields].
  std::vector<uint8_t> bins;

  void Append(EncodingNotes&& later) {
    std::move(later.warnings.begin(), later.warnings.end(), std::back_inserter(warnings));
    bins.append_range(later.bins);
  }
};

}  // namespace scorenet
