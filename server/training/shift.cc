#include "server/training/shift.h"

#include <cmath>

#include "server/network/loss.h"
#include "server/training/mixing.h"

namespace scorenet {
namespace {

constexpr size_t kLeastRows = 200;
constexpr double kLeastRowsOfClass = 15;
// A gain in log loss must be this many standard errors, and this share of the loss.
constexpr double kLeastErrors = 3;
constexpr double kLeastGain = 0.02;

// Rows picked by class carry the model's mean probability part of the way to their own rate. In a fair
// sample whose outcomes have changed, it stays where it was.
bool IsFairSample(const stored::Statistics& statistics, const OutputMeans& outputs) {
  double moved = 0;
  double if_picked = 0;
  for (int k = 0; k < statistics.rates_size(); ++k) {
    const double rate = statistics.rates(k);
    const double separation = 1 - statistics.curvatures(k) / std::max(1e-6, rate * (1 - rate));
    moved += std::abs(outputs.probabilities[k] - rate);
    if_picked += std::abs(outputs.rates[k] - rate) * std::max(0.0, separation);
  }
  return 3 * moved < if_picked;
}

double LossOf(const Targets& targets, uint32_t row, std::span<const float> logits, Matrix& scratch) {
  std::ranges::copy(logits, scratch.data());
  return TotalLoss(Loss::kCrossEntropy, targets, {&row, 1}, scratch);
}

}  // namespace

bool CouldShowShift(const stored::Statistics& statistics, const Targets& targets,
                    const OutputMeans& outputs) {
  const auto rows = static_cast<double>(targets.rows());
  const bool has_variety = std::ranges::any_of(
      outputs.rates, [rows](double rate) { return std::min(rate, 1 - rate) * rows >= kLeastRowsOfClass; });
  // Even with every rule reversed, a model would be right about as often as it used to be wrong.
  const bool are_mistakes =
      1 - outputs.error_rate < std::min(statistics.error_rate(), 1 - statistics.error_rate()) /
                                   (2.0 * static_cast<double>(targets.classes - 1));
  return targets.rows() >= kLeastRows && has_variety && !are_mistakes;
}

bool ShowsShift(const stored::Statistics& statistics, const Targets& targets, const OutputMeans& outputs,
                const Learned& corrected, const Learned& followed) {
  // Recalibrating the correction grants it the rows' class rates.
  const View view{&corrected.held_out_logits, 1, kLeastSlope};
  const Matrix rival = IsFairSample(statistics, outputs)
                           ? corrected.held_out_logits
                           : FitMixture({&view, 1}, targets, corrected.held_out).Apply({&view, 1});
  Matrix scratch(1, targets.outputs());
  double loss = 0;
  double gain = 0;
  double squares = 0;
  for (size_t i = 0; i < followed.held_out.size(); ++i) {
    const uint32_t row = followed.held_out[i];
    const double before = LossOf(targets, row, rival[row], scratch);
    const double saved = before - LossOf(targets, row, followed.held_out_logits[i], scratch);
    loss += before;
    gain += saved;
    squares += saved * saved;
  }
  const double error =
      std::sqrt(std::max(0.0, squares - gain * gain / static_cast<double>(followed.held_out.size())));
  return gain > kLeastErrors * error && gain > kLeastGain * loss;
}

}  // namespace scorenet
