#pragma once

#include <vector>

#include "server/network/network.h"
#include "server/network/pass.h"

namespace scorenet {

// For each output: calibrated logit = slope * logit + shift, with a positive slope.
struct Calibration {
  std::vector<float> slopes;
  std::vector<float> shifts;

  static Calibration Identity(size_t outputs) {
    return {std::vector<float>(outputs, 1), std::vector<float>(outputs)};
  }
  void Apply(Matrix& logits) const { ScaleColumns(slopes, shifts, logits); }
};

// All that turns encoded rows into logits: the mean of the members, plus the wide inputs' weights,
// calibrated.
struct Ensemble {
  std::vector<Network> members;
  // [wide inputs, outputs]
  Matrix wide;
  Calibration calibration;

  size_t outputs() const { return members.front().outputs(); }
  size_t CountParameters() const;
  void Logits(const EncodedRows& inputs, Pass& pass, Matrix& logits) const;
};

}  // namespace scorenet
