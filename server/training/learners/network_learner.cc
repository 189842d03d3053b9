#include "server/training/learners/network_learner.h"

#include <algorithm>
#include <list>
#include <mutex>
#include <optional>
#include <set>
#include <tuple>

#include "server/analysis/skill.h"
#include "server/model/network_part.h"

namespace scorenet {
namespace {

// Hands out one epoch of one member at a time, so that five members keep two cores busy to the end. The
// member that is furthest from stopping goes first, or it would be left to run on alone.
class EpochScheduler {
 public:
  explicit EpochScheduler(size_t members) : statuses_(members) {
    for (size_t i = 0; i < members; ++i) waiting_.emplace(0, 0, i);
  }

  std::optional<size_t> Take() {
    const std::lock_guard lock(mutex_);
    if (waiting_.empty() || failed_) return std::nullopt;
    return std::get<2>(waiting_.extract(waiting_.begin()).value());
  }

  void GiveBack(size_t position, const NetworkTrainer& member, const absl::Status& status) {
    const std::lock_guard lock(mutex_);
    statuses_[position] = status;
    failed_ = failed_ || !status.ok();
    if (!member.finished()) waiting_.emplace(member.epochs_since_best(), member.epochs_run(), position);
  }

  absl::Status status() const {
    for (const absl::Status& status : statuses_) RETURN_IF_ERROR(status);
    return absl::OkStatus();
  }

 private:
  std::mutex mutex_;
  // Epochs since its best, epochs run, and position.
  std::set<std::tuple<size_t, size_t, size_t>> waiting_;
  std::vector<absl::Status> statuses_;
  bool failed_ = false;
};

absl::StatusOr<std::vector<TrainedNetwork>> TrainNetworks(std::span<const TrainingData> data,
                                                          const Hyperparameters& parameters,
                                                          std::vector<Split> splits,
                                                          const Resources& resources) {
  if (parameters.starts > 1) splits.assign(parameters.starts, Split(splits.front()));
  std::vector<std::optional<NetworkTrainer>> members(splits.size());
  EpochScheduler turns(members.size());
  std::atomic<size_t> epochs_run = 0;
  resources.workers.ForEach(std::min(members.size(), resources.workers.size()), [&](size_t /*worker*/) {
    while (const std::optional<size_t> turn = turns.Take()) {
      std::optional<NetworkTrainer>& member = members[*turn];
      if (!member) member.emplace(data[*turn % data.size()], parameters, std::move(splits[*turn]), *turn);
      const absl::Status status = member->RunEpoch(resources.monitor);
      resources.monitor.Report(static_cast<double>(++epochs_run) /
                               static_cast<double>(parameters.epochs * members.size()));
      turns.GiveBack(*turn, *member, status);
    }
  });
  RETURN_IF_ERROR(turns.status());
  std::vector<TrainedNetwork> trained;
  for (std::optional<NetworkTrainer>& member : members) {
    ASSIGN_OR_RETURN(trained.emplace_back(), member->Finish());
  }
  if (parameters.starts > 1) trained = {std::ranges::min(trained, {}, &TrainedNetwork::held_out_loss)};
  return trained;
}

// Linear members are averaged into one.
std::vector<Network> TakeNetworks(std::vector<TrainedNetwork>& members) {
  std::vector<Network> networks;
  for (size_t i = 0; i < members.size(); ++i) {
    const float share = 1 / static_cast<float>(i + 1);
    if (i > 0 && networks.front().layers.size() == 1) {
      Blend(1 - share, share, members[i].network, networks.front());
    } else {
      networks.push_back(std::move(members[i].network));
    }
  }
  return networks;
}

std::vector<EpochLoss> MeanCurve(const std::vector<TrainedNetwork>& members) {
  std::vector<EpochLoss> mean;
  for (const TrainedNetwork& member : members) mean.resize(std::max(mean.size(), member.curve.size()));
  for (size_t epoch = 0; epoch < mean.size(); ++epoch) {
    for (const TrainedNetwork& member : members) {
      const EpochLoss& loss = member.curve[std::min(epoch + 1, member.curve.size()) - 1];
      mean[epoch].training += loss.training / static_cast<double>(members.size());
      mean[epoch].held_out += loss.held_out / static_cast<double>(members.size());
    }
  }
  return mean;
}

Matrix HeldOutLogits(const TrainingData& data, const std::vector<TrainedNetwork>& members) {
  Matrix logits(data.targets.rows(), data.targets.outputs());
  std::vector<float> counts(logits.rows());
  for (const TrainedNetwork& member : members) {
    for (size_t i = 0; i < member.held_out.size(); ++i) {
      const uint32_t row = member.held_out[i];
      counts[row] += 1;
      for (size_t k = 0; k < logits.cols(); ++k)
        logits[row][k] += (member.held_out_logits[i][k] - logits[row][k]) / counts[row];
    }
  }
  if (data.layout.wide == 0) return logits;
  std::vector<uint32_t> rest = AllRows(logits.rows());
  std::erase_if(rest, [&](uint32_t row) { return counts[row] > 0; });
  Matrix seen;
  ForwardRows(members.front().network, data.inputs, rest, seen);
  for (size_t i = 0; i < rest.size(); ++i) std::ranges::copy(seen[i], logits.data(rest[i]));
  return logits;
}

// Networks overfit very few rows. Returns the factor that caps their mean |top logit| at ln(rows + 1) / 2.
float MaxSlope(const Network& network, const EncodedDataset& inputs) {
  Matrix logits;
  ForwardRows(network, inputs, AllRows(inputs.rows()), logits);
  float size = 0;
  for (size_t row = 0; row < inputs.rows(); ++row) size += std::abs(std::ranges::max(logits[row]));
  const auto rows = static_cast<float>(inputs.rows());
  return std::min(1.0F, std::log(rows + 1) / 2 * rows / size);
}

}  // namespace

FittedNetworks FitBias(const TrainingData& data) {
  const std::vector<uint32_t> all = AllRows(data.targets.rows());
  Network network = ZeroNetwork({}, data.layout, data.targets.outputs());
  std::ranges::copy(PriorLogits(data.targets, all), network.layers[0].bias.data());
  FittedNetworks fitted{std::make_shared<NetworkPart>(std::vector{network})};
  ForwardRows(network, data.inputs, all, fitted.logits);
  return fitted;
}

absl::StatusOr<FittedNetworks> FitNetworks(const TrainingData& data, const Hyperparameters& parameters,
                                           const Folds& folds, const Resources& resources,
                                           std::span<const ScreenedInputs> screened) {
  if (data.layout.dense + data.layout.sparse == 0) return FitBias(data);
  std::vector<Split> splits;
  splits.reserve(parameters.members);
  for (size_t i = 0; i < parameters.members; ++i) splits.push_back(folds.HoldOut(i % folds.count()));
  std::list<InputStatistics> statistics;
  std::vector<TrainingData> by_fold;
  for (const ScreenedInputs& own : screened)
    by_fold.push_back({own.layout, statistics.emplace_back(MeasureInputs(own.layout, own.inputs)), own.inputs,
                       data.targets});
  if (screened.empty()) by_fold.push_back(data);
  ASSIGN_OR_RETURN(std::vector<TrainedNetwork> members,
                   TrainNetworks(by_fold, parameters, std::move(splits), resources));
  for (size_t i = 0; i < members.size() && !screened.empty(); ++i)
    ZeroScreenedWeights(screened[i % screened.size()], members[i].network);
  FittedNetworks fitted{.logits = HeldOutLogits(data, members), .curve = MeanCurve(members)};

  const bool has_few_rows = data.targets.rows() < kFewRows;
  for (size_t i = 0; i < std::min(members.size(), folds.count()) && !has_few_rows; ++i)
    fitted.folds.push_back(std::make_shared<NetworkPart>(std::vector{members[i].network}));
  // No row can be spared, so the networks that are served train again on all of them.
  if (has_few_rows) {
    Hyperparameters brief = parameters;
    brief.epochs = std::min<size_t>(brief.epochs, parameters.architecture.linear_path ? 60 : 2'000);
    const std::vector<uint32_t> all = AllRows(data.targets.rows());
    ASSIGN_OR_RETURN(members, TrainNetworks(by_fold, brief, {members.size(), Split{all, all}}, resources));
  }
  std::vector<Network> networks = TakeNetworks(members);
  // A network with the caller's own architecture is not scaled down.
  if (has_few_rows && parameters.architecture.linear_path)
    fitted.max_slope = MaxSlope(networks.front(), data.inputs);
  fitted.part = std::make_shared<NetworkPart>(std::move(networks));
  return fitted;
}

}  // namespace scorenet
