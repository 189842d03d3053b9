#pragma once

#include <algorithm>
#include <numeric>

#include "server/base/random.h"
#include "server/network/loss.h"
#include "server/network/pass.h"

namespace scorenet {

// A random network, with random rows and answers for it.
struct Problem {
  static constexpr size_t kRows = 7;

  Problem(const Architecture& architecture, Task task)
      : targets{.task = task, .classes = task == Task::kBinary ? 2U : 3U}, rows(kRows) {
    Random random(3);
    network = ZeroNetwork(architecture, layout, targets.outputs());
    inputs.dense.Resize(kRows, layout.dense);
    const auto fill = [&](Matrix& matrix) {
      for (size_t row = 0; row < matrix.rows(); ++row)
        std::ranges::generate(matrix[row], [&] { return random.Signed(); });
    };
    ForEachMatrix(fill, network);
    fill(inputs.dense);
    std::ranges::iota(rows, 0);
    for (size_t row = 0; row < kRows; ++row) {
      inputs.sparse.Add(random.Below(3), 1);
      inputs.sparse.Add(3 + random.Below(3), random.Signed());
      inputs.sparse.EndRow();
      inputs.wide.EndRow();
      targets.weights.push_back(1 + random.Signed() / 2);
      // Mostly one class, so that the rows do not cancel each other out.
      targets.labels.push_back(row < 6 ? 0 : targets.classes - 1);
      for (size_t k = 0; k < targets.classes; ++k) targets.flags.push_back(random.Below(2) == 1);
    }
  }

  InputLayout layout{.dense = 5, .sparse = 6, .groups = {{0, 3, true}}};
  Targets targets;
  std::vector<uint32_t> rows;
  Network network;
  EncodedRows inputs;
};

}  // namespace scorenet
