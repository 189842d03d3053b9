#include "server/training/member.h"

#include <algorithm>
#include <cmath>

#include "server/base/background.h"
#include "server/kernels/denormals.h"
#include "server/network/initialize.h"

namespace scorenet {
namespace {

constexpr size_t kAveragesPerEpoch = 8;
// The loss is only for the learning curve and for noticing divergence, so most batches skip it.
constexpr size_t kBatchesPerLoss = 8;

Network Start(const Lesson& lesson, const Recipe& recipe, std::span<const uint32_t> rows, Random& random) {
  Network network = ZeroNetwork(recipe.architecture, lesson.layout, lesson.targets.outputs());
  std::vector<float> prior = PriorLogits(lesson.targets, rows);
  // Hinge loss has its margins around 0, whatever the rates.
  if (recipe.loss == Loss::kHinge) std::ranges::fill(prior, 0);
  Initialize(lesson.statistics.energy, prior, random, network);
  return network;
}

double TotalWeight(const Targets& targets, std::span<const uint32_t> rows) {
  double total = 0;
  for (const uint32_t row : rows) total += targets.weights[row];
  return total;
}

absl::Status Diverged(const Recipe& recipe) {
  return Invalid(
      "training diverged at a learning rate of {}; try a tenth of that, or leave the learning rate out",
      recipe.rate);
}

}  // namespace

std::vector<float> PriorLogits(const Targets& targets, std::span<const uint32_t> rows) {
  // Half a row each way keeps an output with no rows finite.
  std::vector<double> hits(targets.outputs(), 0.5);
  for (const uint32_t row : rows) {
    for (size_t k = 0; k < hits.size(); ++k) hits[k] += targets.HasOutput(row, k) ? targets.weights[row] : 0;
  }
  const double total = TotalWeight(targets, rows) + 1;
  std::vector<float> logits(hits.size());
  std::ranges::transform(hits, logits.begin(), [&](double hit) {
    return static_cast<float>(std::log(hit / (targets.task == Task::kMulticlass ? total : total - hit)));
  });
  return logits;
}

void ForwardRows(const Network& network, const EncodedStock& inputs, std::span<const uint32_t> rows,
                 Matrix& logits) {
  EncodedRows block;
  Pass pass;
  logits.Reshape(rows.size(), network.outputs());
  for (size_t begin = 0; begin < rows.size(); begin += kBlockRows) {
    GiveWay();
    block.Select(inputs, rows.subspan(begin, std::min(kBlockRows, rows.size() - begin)));
    std::copy_n(pass.Forward(network, block).data(), block.rows() * logits.stride(), logits.data(begin));
  }
}

Member::Member(const Lesson& lesson, const Recipe& recipe, Split split, size_t position)
    : lesson_(lesson),
      recipe_(recipe),
      rows_(std::move(split.training)),
      random_(recipe.seed, position + 1),
      network_(lesson.start != nullptr ? lesson.start->members[position % lesson.start->members.size()]
                                       : Start(lesson, recipe, rows_, random_)),
      optimizer_(recipe.method, recipe.penalties, lesson.layout, lesson.statistics, network_,
                 lesson.start != nullptr),
      average_(network_) {
  const std::vector<uint32_t>& groups = lesson.targets.groups;
  for (const uint32_t row : split.held_out)
    halves_[Combine(1, groups.empty() ? row : groups[row]) >> 63].rows.push_back(row);
}

double Member::MeasureHeldOut() {
  std::array<double, 2> losses{};
  double weight = 0;
  for (size_t i = 0; i < halves_.size(); ++i) {
    Half& half = halves_[i];
    ForwardRows(average_, lesson_.inputs, half.rows, half.logits);
    losses[i] = TotalLoss(recipe_.loss, lesson_.targets, half.rows, half.logits);
    weight += TotalWeight(lesson_.targets, half.rows);
  }
  for (size_t i = 0; i < halves_.size(); ++i) {
    if (losses[i] > halves_[i].best_loss && recipe_.patience > 0) continue;
    halves_[i].best_loss = losses[i];
    std::swap(halves_[1 - i].reported_logits, halves_[1 - i].logits);
  }
  return (losses[0] + losses[1]) / weight;
}

absl::Status Member::RunEpoch(const Monitor& monitor) {
  const FlushDenormals flush;
  const double training_loss = TrainOnce(monitor);
  RETURN_IF_ERROR(monitor.Check());
  const double loss = MeasureHeldOut();
  if (!std::isfinite(training_loss + loss) || !AllFinite(average_)) return Diverged(recipe_);
  result_.curve.push_back({training_loss, loss});
  // A gain too small to matter is kept, but does not buy more epochs.
  epochs_since_best_ =
      loss < best_loss_ - std::max(1e-5, best_loss_ * 3e-4) || epochs_run() == 1 ? 0 : epochs_since_best_ + 1;
  if (recipe_.patience > 0 ? loss < best_loss_ : finished()) {
    result_.network = average_;
    result_.held_out_loss = loss;
  }
  best_loss_ = std::min(best_loss_, loss);
  return absl::OkStatus();
}

double Member::TrainOnce(const Monitor& monitor) {
  random_.Shuffle(rows_);
  // Batches are even, as a last one of a few rows would take a full step on little evidence.
  const size_t batches = (rows_.size() + recipe_.batch_rows - 1) / recipe_.batch_rows;
  const size_t averages = std::min(batches, kAveragesPerEpoch);
  double loss = 0;
  double weight = 0;
  for (size_t i = 0; i < batches && !monitor.cancelled(); ++i) {
    const std::span<const uint32_t> rows(rows_.data() + rows_.size() * i / batches,
                                         rows_.data() + rows_.size() * (i + 1) / batches);
    for (const uint32_t row : rows) lesson_.targets.PrefetchRow(row);
    batch_.Select(lesson_.inputs, rows);
    Matrix& logits = pass_.Forward(network_, batch_, {1 - recipe_.dropout, random_.Next()});
    if (i % kBatchesPerLoss == 0 || batches < 2 * kBatchesPerLoss) {
      loss += TotalLoss(recipe_.loss, lesson_.targets, rows, logits);
      weight += TotalWeight(lesson_.targets, rows);
      if (i == 0 && epochs_run() == 0) starting_loss_ = loss / weight;
    }
    ToGradient(recipe_.loss, lesson_.targets, rows, logits);
    pass_.Backward(network_, batch_, optimizer_.gradient());
    optimizer_.Update(batch_.sparse, recipe_.rate);
    GiveWay();
    if ((i + 1) * averages / batches != i * averages / batches) Average(1 / static_cast<float>(averages));
  }
  return loss / weight;
}

void Member::Average(float epochs_passed) {
  // In epochs. It starts short, so that the first poor weights are soon forgotten.
  const float memory = std::min(3.0F, 0.5F * static_cast<float>(epochs_run() + 1));
  optimizer_.Settle();
  averaged_weight_ = averaged_weight_ * std::exp(-epochs_passed / memory) + 1;
  Blend(1 - 1 / averaged_weight_, 1 / averaged_weight_, network_, average_);
}

bool Member::finished() const {
  return epochs_run() >= recipe_.epochs || (recipe_.patience > 0 && epochs_since_best_ >= recipe_.patience);
}

absl::StatusOr<TrainedMember> Member::Finish() {
  // Weights can run away and still be finite.
  if (result_.curve.back().training > 10 * (starting_loss_ + 1)) return Diverged(recipe_);
  result_.held_out_logits.Resize(halves_[0].rows.size() + halves_[1].rows.size(), network_.outputs());
  for (const Half& half : halves_) {
    for (size_t i = 0; i < half.rows.size(); ++i) {
      std::ranges::copy(half.reported_logits[i], result_.held_out_logits.data(result_.held_out.size()));
      result_.held_out.push_back(half.rows[i]);
    }
  }
  return std::move(result_);
}

}  // namespace scorenet
