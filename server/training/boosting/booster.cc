#include "server/training/boosting/booster.h"

#include <cfloat>
#include <cmath>
#include <numeric>

#include "server/kernels/boosting.h"
#include "server/kernels/denormals.h"
#include "server/network/loss.h"
#include "server/trees/predictor.h"

namespace scorenet {
namespace {

constexpr float kLearningRate = 0.12F;

// Two fifths of a narrow table's columns, and fewer of a wide one's.
size_t ColumnsPerNode(size_t columns) {
  const auto all = static_cast<double>(columns);
  return std::min(columns, std::max<size_t>(2, std::lround(std::min(0.4 * all, 4 * std::sqrt(all)))));
}

}  // namespace

Booster::Booster(BinnedRows data, const Targets& targets, std::vector<uint32_t> training,
                 std::vector<uint32_t> watched, TreeShape shape, Random random)
    : data_(std::move(data)),
      targets_(targets),
      outputs_(targets.outputs()),
      training_(std::move(training)),
      watched_(std::move(watched)),
      shape_(shape),
      random_(random),
      logits_(targets.rows(), outputs_),
      answers_(targets.rows(), outputs_),
      gradients_(targets.rows()) {
  const std::vector<float> prior = PriorLogits(targets, training_);
  for (size_t row = 0; row < targets.rows(); ++row) {
    std::ranges::copy(prior, logits_.data(row));
    for (size_t k = 0; k < outputs_; ++k) answers_[row][k] = targets.HasOutput(row, k) ? 1 : 0;
  }
  // The prior is a tree of one leaf.
  AddTree(std::array{GrownNode{}}, logits_);
}

void Booster::RunRound() {
  const FlushDenormals flush;
  ComputeGradients();
  // Trees with the best cuts find sharp rules, and those with random ones add up to smooth effects.
  const GrowthRules rules{shape_.split, shape_.leaves, kMaxTreeDepth, ColumnsPerNode(data_.columns()),
                          forest_.sizes_size() % 3 != 0};
  std::vector<uint32_t> rows = training_;
  std::vector<uint32_t> passengers = watched_;
  const std::vector<GrownNode> nodes = GrowTree(data_, rows, passengers, gradients_.data(), rules, random_);

  // A leaf takes a Newton step for each output, and any other node the mean of its rows' leaves.
  Matrix values(nodes.size(), outputs_);
  for (size_t i = nodes.size(); i-- > 0;) {
    const GrownNode& node = nodes[i];
    if (node.left == 0) {
      const std::span own = std::span(rows).subspan(node.rows.begin, node.rows.size());
      NewtonStep(probabilities_, answers_, targets_.weights, own, kLearningRate, shape_.split.l2,
                 values.data(i));
      AddToRows(values.data(i), own, logits_);
      AddToRows(values.data(i), std::span(passengers).subspan(node.passengers.begin, node.passengers.size()),
                logits_);
    } else {
      const float share =
          static_cast<float>(nodes[node.left].rows.size()) / static_cast<float>(node.rows.size());
      for (size_t k = 0; k < outputs_; ++k)
        values[i][k] = share * values[node.left][k] + (1 - share) * values[node.left + 1][k];
    }
  }
  AddTree(nodes, values);
}

BoostedTrees Booster::Finish(size_t rounds) {
  forest_.mutable_sizes()->Truncate(static_cast<int>(1 + rounds));
  const auto nodes = static_cast<int>(std::ranges::fold_left(forest_.sizes(), 0U, std::plus()));
  forest_.mutable_lefts()->Truncate(nodes);
  forest_.mutable_features()->Truncate(nodes);
  forest_.mutable_thresholds()->Truncate(nodes);
  forest_.mutable_values()->Truncate(nodes * static_cast<int>(outputs_));
  std::vector<double> gains(data_.columns());
  for (int i = 0; i < nodes; ++i) gains[forest_.features(i) / 2] += gains_[i];
  return {std::move(forest_), std::move(gains)};
}

// Splits are chosen on two random projections of the outputs' gradients (SketchBoost; Iosipoi and Vakhrushev,
// 2022), so their cost does not grow with the classes.
void Booster::ComputeGradients() {
  probabilities_ = logits_;
  ToProbabilities(targets_.task, probabilities_);
  Matrix sketch(2, outputs_);
  for (size_t i = 0; i < sketch.rows(); ++i)
    std::ranges::generate(sketch[i], [this] { return random_.Signed(); });
  SketchGradients(probabilities_, answers_, targets_.weights, sketch, gradients_.data());
}

void Booster::AddTree(std::span<const GrownNode> nodes, const Matrix& values) {
  forest_.add_sizes(nodes.size());
  for (size_t i = 0; i < nodes.size(); ++i) {
    const TreeSplit split = nodes[i].left != 0 ? nodes[i].split : TreeSplit{};
    forest_.mutable_values()->Add(values[i].begin(), values[i].end());
    forest_.add_lefts(nodes[i].left);
    forest_.add_features(2 * split.column + (split.missing_goes_right ? 1 : 0));
    forest_.add_thresholds(split.bin == 0 ? -FLT_MAX : data_.cuts[split.column][split.bin - 1]);
    gains_.push_back(split.gain);
  }
}

}  // namespace scorenet
