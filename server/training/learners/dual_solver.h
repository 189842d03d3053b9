#pragma once

#include <cstdint>
#include <span>

#include "server/base/job_monitor.h"
#include "server/base/matrix.h"
#include "server/base/random.h"
#include "server/kernels/packed_rows.h"
#include "server/labels/targets.h"

namespace scorenet {

// Logistic regressions on sparse rows, each output against the rest, on top of logits that are given.
struct LinearProblem {
  const PackedRows& rows;
  size_t inputs;
  const Targets& targets;
  // [rows, outputs]
  const Matrix& offsets;
};

// The most probable weights, [inputs, outputs], when each is a priori normal around 0 with a variance of
// `variance` times its gain, or with no gains just `variance`. It uses dual coordinate ascent, which has
// no learning rate and needs few passes.
Matrix SolveLinear(const LinearProblem& problem, std::span<const uint32_t> chosen, float variance,
                   const Matrix* gains, Random random, const JobMonitor& monitor);

// Turns a model's logits into those of each output against the rest.
void ToOffsets(Task task, Matrix& logits);

}  // namespace scorenet
