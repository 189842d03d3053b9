#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "server/encoding/field_encoder.h"

namespace scorenet {

// Piecewise-linear encoding: a value, clamped to the knots' range, is interpolated between the two around it.
class PiecewiseLinear {
 public:
  PiecewiseLinear(const google::protobuf::RepeatedField<double>& knots, const stored::Group& inputs,
                  int bin_shift = 0)
      : knots_(knots.data(), knots.size()),
        first_input_(inputs.begin()),
        bin_shift_(bin_shift),
        is_constrained_(inputs.direction() != 0) {}
  // Over the field's main knots, not those of a date's time of day.
  explicit PiecewiseLinear(const stored::Field& field)
      : PiecewiseLinear(field.knots(), field.groups(0), BinShift(field)) {}

  double low() const { return knots_.front(); }
  double middle() const { return knots_[knots_.size() / 2]; }
  double high() const { return knots_.back(); }

  // Encodes the values by a binary search for the knot below each. It is branchless, as branches would be
  // mispredicted half the time, and interleaves the searches to hide each step's latency.
  template <size_t kExtent>
  void Place(std::span<double, kExtent> values, EncodedCell* cells) const {
    std::array<uint32_t, std::min(kExtent, kMaxBatchRows)> below;
    std::fill_n(below.begin(), values.size(), 0);
    for (uint32_t left = knots_.size(); left > 1; left -= left / 2) {
      for (size_t i = 0; i < values.size(); ++i)
        below[i] += static_cast<uint32_t>(knots_[below[i] + left / 2] <= values[i]) * (left / 2);
    }
    for (size_t i = 0; i < values.size(); ++i) Share(values[i], below[i], cells[i]);
  }

  void Encode(double value, CellOutput& out) const {
    EncodedCell cell;
    Place(std::span<double, 1>(&value, 1), &cell);
    out.Add(cell);
  }

 private:
  // NaN marks a cell that took the general path, and gets no inputs here.
  void Share(double value, size_t below, EncodedCell& cell) const {
    const size_t above = std::min(below + 1, knots_.size() - 1);
    // Halving keeps the differences of huge values finite.
    const double share = (value / 2 - knots_[below] / 2) / (knots_[above] / 2 - knots_[below] / 2);
    auto upper = static_cast<float>(above > below ? std::max(0.0, share) : 0);
    if (is_constrained_) upper = std::floor(std::min(upper, 0.999F) * kMonotonicSteps) / kMonotonicSteps;
    const auto input = static_cast<uint32_t>(first_input_ + below);
    cell.entries = {{{input, 1 - upper}, {input + 1, upper}}};
    cell.count = static_cast<int>(!std::isnan(value)) + static_cast<int>(upper > 0);
    cell.bin = Bin::Ordinary(below >> bin_shift_);
  }

  std::span<const double> knots_;
  uint32_t first_input_;
  int bin_shift_;
  bool is_constrained_;
};

}  // namespace scorenet
