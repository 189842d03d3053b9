#pragma once

#include <vector>

#include "server/trees/columns.h"

namespace scorenet {

constexpr uint32_t kMaxTreeDepth = 12;

// Whether scoring with it stays inside its own lists. An imported one may be anything. `sources` counts the
// model's fields or, for vectors, its dense inputs.
bool IsConsistent(const stored::Forest& forest, const InputLayout& inputs, size_t sources, size_t outputs);

// Scores and explains with a consistent forest, which must outlive it. Immutable and thread-safe.
class TreePredictor {
 public:
  TreePredictor(const stored::Forest& forest, size_t outputs);

  void AddLogits(const EncodedRows& inputs, Matrix& logits) const;
  // Those of the average training row.
  void AddMeanLogits(std::span<float> logits) const;
  // Path attribution (Saabas, 2014): each split's change of the mean logits goes to its source. `effects` is
  // [rows, sources].
  void AddEffects(const EncodedRows& inputs, const Matrix& logit_weights, Matrix& effects) const;

  // The steps that a row takes.
  size_t steps() const { return steps_; }
  size_t bytes() const { return lefts_.size() * (sizeof(Test) + sizeof(uint32_t)); }

 private:
  // Values are compared as unsigned integers of the same order, so that the outcome is a carry to add to the
  // left child.
  struct Test {
    uint32_t threshold;
    uint32_t feature;
  };

  // Trees are walked this many at a time, so that each step's loads overlap with the others'.
  static constexpr size_t kAbreast = 8;
  struct Group {
    std::array<uint32_t, kAbreast> roots{};
    size_t trees = 0;
    uint32_t depth = 0;
  };

  // Writes 2 * columns: each column twice, with a missing value as the lowest and as the highest.
  void ReadFeatures(const EncodedRows& inputs, size_t row, uint32_t* features) const;
  // The leaf of each tree.
  std::array<uint32_t, kAbreast> Walk(const Group& group, const uint32_t* features) const;
  uint32_t Next(uint32_t node, const uint32_t* features) const {
    return lefts_[node] + static_cast<uint32_t>(tests_[node].threshold < features[tests_[node].feature]);
  }

  ColumnReader reader_;
  const float* values_;
  size_t outputs_;
  std::vector<Test> tests_;
  // A leaf leads to itself, so every walk can take the same number of steps, with no branch.
  std::vector<uint32_t> lefts_;
  std::vector<Group> groups_;
  size_t steps_ = 0;
};

}  // namespace scorenet
