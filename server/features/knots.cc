#include "server/features/knots.h"

#include <algorithm>

namespace scorenet {
namespace {

using Run = ValueSample::Run;

constexpr size_t kBins = 32;
// Given a hundred rows for each, this many values all become knots: fees and limits have sharp steps.
constexpr size_t kFewValues = 128;

double CappedTotal(const std::vector<Run>& runs, double cap) {
  double total = 0;
  for (const Run& run : runs) total += std::min(static_cast<double>(run.count), cap);
  return total;
}

}  // namespace

std::vector<double> ChooseKnots(const ValueSample& sample) {
  const std::vector<Run>& runs = sample.runs();
  if (runs.empty()) return {0};
  // A value that fills many bins counts as one, or a field that is mostly 0 would have few left.
  auto step = static_cast<double>(sample.sampled());
  for (int round = 0; round < 8; ++round) step = CappedTotal(runs, step) / kBins;
  const double total = CappedTotal(runs, step);
  std::vector<double> knots = {sample.min(), sample.max()};
  const bool has_few = runs.size() <= std::clamp(sample.sampled() / 100, kBins, kFewValues);
  double passed = 0;
  double since_knot = 0;
  for (const Run& run : runs) {
    const double weight = std::min(static_cast<double>(run.count), step);
    // The tails get shorter bins, lest one outlier flatten the last of them.
    const bool in_tail = std::min(passed, total - passed) < step && step >= 50;
    passed += weight;
    since_knot += weight;
    if (!has_few && since_knot < (in_tail ? step / 3 : step)) continue;
    knots.push_back(run.value);
    since_knot = 0;
  }
  std::sort(knots.begin(), knots.end());
  knots.erase(std::unique(knots.begin(), knots.end()), knots.end());
  return knots;
}

}  // namespace scorenet
