#pragma once

#include <span>
#include <vector>

#include "server/kernels/elementwise.h"
#include "server/model/part.h"

namespace scorenet {

// For each output: calibrated logit = slope * logit + shift, with a positive slope.
struct Calibration {
  std::vector<float> slopes;
  std::vector<float> shifts;

  static Calibration Identity(size_t outputs) {
    return {std::vector<float>(outputs, 1), std::vector<float>(outputs)};
  }
};

// Turns encoded rows into logits: the calibrated sum of its parts, at most one of each kind. Copying an
// ensemble shares its parts.
struct Ensemble {
  std::vector<PartHandle> parts;
  Calibration calibration;

  size_t outputs() const { return calibration.slopes.size(); }

  // Adds the part, in place of any of its kind. The order is fixed, so that a model rounds alike however it
  // was made.
  void Put(PartHandle part);

  void Logits(const EncodedRows& inputs, Matrix& logits) const;
  // [rows.size(), outputs]
  Matrix Logits(const EncodedDataset& dataset, std::span<const uint32_t> rows) const;

  // The part of this type, or null. A learner uses it to resume training.
  template <typename Kind>
  std::shared_ptr<const Kind> Find() const {
    for (const PartHandle& part : parts) {
      if (auto found = std::dynamic_pointer_cast<const Kind>(part)) return found;
    }
    return nullptr;
  }
};

}  // namespace scorenet
