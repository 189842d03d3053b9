#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "server/base/prefetch.h"

namespace scorenet {

enum class Task {
  // Two classes and one output, the log-odds of the second class.
  kBinary,
  // An output for each class, of which exactly one holds.
  kMulticlass,
  // An independent output for each class.
  kMultilabel,
};

// The right answers for some rows.
struct Targets {
  Task task = Task::kBinary;
  size_t classes = 0;
  // Unless multi-label, each row's class.
  std::vector<uint32_t> labels;
  // If multi-label, [rows, classes].
  std::vector<bool> flags;
  std::vector<float> weights;

  size_t rows() const { return weights.size(); }
  size_t outputs() const { return task == Task::kBinary ? 1 : classes; }
  void PrefetchRow(size_t row) const {
    Prefetch(&weights[row]);
    if (!labels.empty()) Prefetch(&labels[row]);
  }
  bool HasClass(size_t row, size_t klass) const {
    return task == Task::kMultilabel ? flags[row * classes + klass] : labels[row] == klass;
  }
  bool HasOutput(size_t row, size_t output) const {
    return HasClass(row, task == Task::kBinary ? 1 : output);
  }
};

}  // namespace scorenet
