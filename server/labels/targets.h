#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "server/base/array.h"
#include "server/base/hash.h"

namespace scorenet {

enum class Task {
  // Two classes and one output, the log-odds of the second class.
  kBinary,
  // An output for each class, of which exactly one holds.
  kMulticlass,
  // An independent output for each class.
  kMultilabel,
};

// The ground-truth labels and sample weights of some rows.
struct Targets {
  Task task = Task::kBinary;
  size_t classes = 0;
  // Unless multi-label, each row's class.
  std::vector<uint32_t> labels;
  // If multi-label, [rows, classes].
  std::vector<bool> flags;
  std::vector<float> weights;
  // Each row's group id, from 0. A group is held out as a whole. Empty if the rows are independent.
  std::vector<uint32_t> groups;

  size_t rows() const { return weights.size(); }
  size_t outputs() const { return task == Task::kBinary ? 1 : classes; }
  void PrefetchRow(size_t row) const {
    Prefetch(&weights[row]);
    if (!labels.empty()) Prefetch(&labels[row]);
  }
  bool HasClass(size_t row, size_t klass) const {
    return task == Task::kMultilabel ? flags[row * classes + klass] : labels[row] == klass;
  }
  // Equal for rows that have the same classes.
  uint64_t LabelHash(size_t row) const {
    if (task != Task::kMultilabel) return labels[row];
    uint64_t hash = 0;
    for (size_t k = 0; k < classes; ++k) hash = HasClass(row, k) ? Combine(hash, k + 1) : hash;
    return hash;
  }
  // Adds a row of other targets, without its group.
  void Append(const Targets& source, size_t row) {
    weights.push_back(source.weights[row]);
    if (task != Task::kMultilabel) return labels.push_back(source.labels[row]);
    for (size_t k = 0; k < classes; ++k) flags.push_back(source.HasClass(row, k));
  }
  bool HasOutput(size_t row, size_t output) const {
    return HasClass(row, task == Task::kBinary ? 1 : output);
  }
};

}  // namespace scorenet
