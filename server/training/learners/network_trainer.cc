#include "server/training/learners/network_trainer.h"

#include <algorithm>
#include <cmath>

#include "server/base/background.h"
#include "server/kernels/denormals.h"
#include "server/model/network_part.h"
#include "server/network/network.h"

namespace scorenet {
namespace {

constexpr size_t kAveragesPerEpoch = 8;
// The loss is only for the learning curve and for noticing divergence, so most batches skip it.
constexpr size_t kBatchesPerLoss = 8;

Network StartingNetwork(const TrainingData& data, const Hyperparameters& parameters,
                        std::span<const uint32_t> rows, size_t position, Random& random) {
  if (data.start != nullptr) {
    const std::vector<Network>& members = data.start->Find<NetworkPart>()->members();
    return members[position % members.size()];
  }
  Network network = ZeroNetwork(parameters.architecture, data.layout, data.targets.outputs());
  std::vector<float> prior = PriorLogits(data.targets, rows);
  // Hinge loss has its margins around 0, whatever the rates.
  if (parameters.loss == Loss::kHinge) std::ranges::fill(prior, 0);
  Initialize(data.statistics.mean_squared_norm, prior, random, network);
  return network;
}

absl::Status Diverged(const Hyperparameters& parameters) {
  return Invalid(
      "training diverged at a learning rate of {}; try a tenth of that, or leave the learning rate out",
      parameters.rate);
}

}  // namespace

void ForwardRows(const Network& network, const EncodedDataset& inputs, std::span<const uint32_t> rows,
                 Matrix& logits) {
  EncodedRows block;
  NetworkPass pass;
  logits.Reshape(rows.size(), network.outputs());
  for (size_t begin = 0; begin < rows.size(); begin += kBlockRows) {
    Yield();
    block.Select(inputs, rows.subspan(begin, std::min(kBlockRows, rows.size() - begin)));
    std::copy_n(pass.Forward(network, block).data(), block.rows() * logits.stride(), logits.data(begin));
  }
}

NetworkTrainer::NetworkTrainer(const TrainingData& data, const Hyperparameters& parameters, Split split,
                               size_t position)
    : data_(data),
      parameters_(parameters),
      rows_(std::move(split.training)),
      random_(parameters.seed, position + 1),
      network_(StartingNetwork(data, parameters, rows_, position, random_)),
      optimizer_(parameters.method, parameters.penalties, data.layout, data.statistics, network_,
                 data.start != nullptr),
      average_(network_) {
  const std::vector<uint32_t>& groups = data.targets.groups;
  for (const uint32_t row : split.held_out)
    halves_[Combine(1, groups.empty() ? row : groups[row]) >> 63].rows.push_back(row);
}

double NetworkTrainer::MeasureHeldOut() {
  std::array<double, 2> losses{};
  double weight = 0;
  for (size_t i = 0; i < halves_.size(); ++i) {
    Half& half = halves_[i];
    ForwardRows(average_, data_.inputs, half.rows, half.logits);
    losses[i] = TotalLoss(parameters_.loss, data_.targets, half.rows, half.logits);
    weight += TotalWeight(data_.targets, half.rows);
  }
  for (size_t i = 0; i < halves_.size(); ++i) {
    if (losses[i] > halves_[i].best_loss && parameters_.patience > 0) continue;
    halves_[i].best_loss = losses[i];
    std::swap(halves_[1 - i].reported_logits, halves_[1 - i].logits);
  }
  return (losses[0] + losses[1]) / weight;
}

absl::Status NetworkTrainer::RunEpoch(const JobMonitor& monitor) {
  const FlushDenormals flush;
  const double training_loss = TrainOnce(monitor);
  RETURN_IF_ERROR(monitor.Check());
  const double loss = MeasureHeldOut();
  if (!std::isfinite(training_loss + loss) || !AllFinite(average_)) return Diverged(parameters_);
  result_.curve.push_back({training_loss, loss});
  // A negligible improvement is kept, but does not reset the early-stopping count.
  epochs_since_best_ =
      loss < best_loss_ - std::max(1e-5, best_loss_ * 3e-4) || epochs_run() == 1 ? 0 : epochs_since_best_ + 1;
  if (parameters_.patience > 0 ? loss < best_loss_ : finished()) {
    result_.network = average_;
    result_.held_out_loss = loss;
  }
  best_loss_ = std::min(best_loss_, loss);
  return absl::OkStatus();
}

double NetworkTrainer::TrainOnce(const JobMonitor& monitor) {
  random_.Shuffle(rows_);
  // Batches are of equal size, as a small last one would take a full step on a noisy gradient.
  const size_t batches = (rows_.size() + parameters_.batch_rows - 1) / parameters_.batch_rows;
  const size_t averages = std::min(batches, kAveragesPerEpoch);
  double loss = 0;
  double weight = 0;
  for (size_t i = 0; i < batches && !monitor.cancelled(); ++i) {
    const std::span<const uint32_t> rows(rows_.data() + rows_.size() * i / batches,
                                         rows_.data() + rows_.size() * (i + 1) / batches);
    for (const uint32_t row : rows) data_.targets.PrefetchRow(row);
    batch_.Select(data_.inputs, rows);
    Matrix& logits = pass_.Forward(network_, batch_, {1 - parameters_.dropout, random_.Next()});
    if (i % kBatchesPerLoss == 0 || batches < 2 * kBatchesPerLoss) {
      loss += TotalLoss(parameters_.loss, data_.targets, rows, logits);
      weight += TotalWeight(data_.targets, rows);
      if (i == 0 && epochs_run() == 0) starting_loss_ = loss / weight;
    }
    ToGradient(parameters_.loss, data_.targets, rows, logits);
    pass_.Backward(network_, batch_, optimizer_.gradient());
    optimizer_.Update(batch_.sparse, parameters_.rate);
    Yield();
    if ((i + 1) * averages / batches != i * averages / batches) Average(1 / static_cast<float>(averages));
  }
  return loss / weight;
}

void NetworkTrainer::Average(float epochs_passed) {
  // The moving average's time constant, in epochs. It starts short, to forget the initial weights quickly.
  const float memory = std::min(3.0F, 0.5F * static_cast<float>(epochs_run() + 1));
  optimizer_.ApplyPendingDecay();
  averaged_weight_ = averaged_weight_ * std::exp(-epochs_passed / memory) + 1;
  Blend(1 - 1 / averaged_weight_, 1 / averaged_weight_, network_, average_);
}

bool NetworkTrainer::finished() const {
  return epochs_run() >= parameters_.epochs ||
         (parameters_.patience > 0 && epochs_since_best_ >= parameters_.patience);
}

absl::StatusOr<TrainedNetwork> NetworkTrainer::Finish() {
  // Training can diverge without overflowing.
  if (result_.curve.back().training > 10 * (starting_loss_ + 1)) return Diverged(parameters_);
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
