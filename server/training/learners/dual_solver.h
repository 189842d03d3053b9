#pragma once

#include <cstdint>
#include <span>

#include "server/base/job_monitor.h"
#include "server/base/matrix.h"
#include "server/base/random.h"
#include "server/kernels/packed_rows.h"
#include "server/labels/targets.h"

namespace scorenet {

// One-vs-rest logistic regressions on sparse rows, with fixed offsets added to the logits.
struct LinearProblem {
  const PackedRows& rows;
  size_t inputs;
  const Targets& targets;
  // [rows, outputs]
  const Matrix& offsets;
};

// The MAP weights, [inputs, outputs], on the `chosen` rows, under a Gaussian prior with mean 0 and variance
// `variance` * gain (1 if `gains` is null). Dual coordinate ascent needs no learning rate and few passes.
Matrix SolveLinear(const LinearProblem& problem, std::span<const uint32_t> chosen, float variance,
                   const Matrix* gains, Random random, const JobMonitor& monitor);

// Converts multiclass logits to one-vs-rest log-odds, ln(p / (1 - p)). Other tasks' are that already.
void ToOneVsRestLogOdds(Task task, Matrix& logits);

}  // namespace scorenet
