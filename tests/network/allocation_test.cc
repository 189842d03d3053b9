#include <gtest/gtest.h>

#include <cstdlib>

#include "network/problem.h"
#include "server/model/ensemble.h"
#include "server/model/network_part.h"
#include "server/network/optimizer.h"

namespace {

thread_local size_t allocations = 0;

}  // namespace

// A sanitizer has its own.
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
extern "C" void* __libc_malloc(size_t size);                      // NOLINT
extern "C" void* __libc_memalign(size_t alignment, size_t size);  // NOLINT

extern "C" void* malloc(size_t size) noexcept {
  ++allocations;
  return __libc_malloc(size);
}

extern "C" void* aligned_alloc(size_t alignment, size_t size) noexcept {
  ++allocations;
  return __libc_memalign(alignment, size);
}
#endif

namespace scorenet {
namespace {

TEST(SteadyState, TrainingAndScoringAllocateNothing) {
  const size_t at_start = allocations;
  Problem problem({{32, 8}, Activation::kRelu, true}, Task::kMulticlass);
  if (allocations == at_start) GTEST_SKIP() << "allocations are not counted under a sanitizer";
  EncodedDataset dataset;
  problem.inputs.AppendTo(dataset);
  const InputStatistics statistics = MeasureInputs(problem.layout, dataset);
  Optimizer optimizer(OptimizerKind::kAdamW, {.learns_gains = true}, problem.layout, statistics,
                      problem.network);
  const Ensemble ensemble{{std::make_shared<NetworkPart>(std::vector{problem.network, problem.network})},
                          Calibration::Identity(3)};
  EncodedRows batch;
  NetworkPass pass;
  Matrix logits;
  size_t when_warm = 0;
  for (uint32_t step = 0; step < 10; ++step) {
    batch.Select(dataset, problem.rows);
    ToGradient(Loss::kCrossEntropy, problem.targets, problem.rows,
               pass.Forward(problem.network, batch, {0.9F, step}));
    pass.Backward(problem.network, batch, optimizer.gradient());
    optimizer.Update(batch.sparse, 0.01F);
    optimizer.ApplyPendingDecay();
    ensemble.Logits(batch, logits);
    if (step < 2) when_warm = allocations;
  }
  EXPECT_EQ(allocations, when_warm);
}

}  // namespace
}  // namespace scorenet
