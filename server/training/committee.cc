#include "server/training/committee.h"

#include <algorithm>
#include <mutex>
#include <set>
#include <tuple>

#include "server/base/limits.h"

namespace scorenet {
namespace {

// Hands out one epoch of one member at a time, so that five members keep two cores busy to the end. The
// member that is furthest from stopping goes first, or it would be left to run on alone.
class Turns {
 public:
  explicit Turns(size_t members) : statuses_(members) {
    for (size_t i = 0; i < members; ++i) waiting_.emplace(0, 0, i);
  }

  std::optional<size_t> Take() {
    const std::lock_guard lock(mutex_);
    if (waiting_.empty() || failed_) return std::nullopt;
    return std::get<2>(waiting_.extract(waiting_.begin()).value());
  }

  void GiveBack(size_t position, const Member& member, const absl::Status& status) {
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

}  // namespace

absl::StatusOr<std::vector<TrainedMember>> TrainMembers(const Lesson& lesson, const Recipe& recipe,
                                                        std::vector<Split> splits,
                                                        const Resources& resources) {
  if (recipe.starts > 1) splits.assign(recipe.starts, Split(splits.front()));
  std::vector<std::optional<Member>> members(splits.size());
  Turns turns(members.size());
  std::atomic<size_t> epochs_run = 0;
  resources.workers.ForEach(std::min(members.size(), resources.workers.size()), [&](size_t /*worker*/) {
    while (const std::optional<size_t> turn = turns.Take()) {
      std::optional<Member>& member = members[*turn];
      if (!member) member.emplace(lesson, recipe, std::move(splits[*turn]), *turn);
      const absl::Status status = member->RunEpoch(resources.monitor);
      resources.monitor.Report(static_cast<double>(++epochs_run) /
                               static_cast<double>(recipe.epochs * members.size()));
      turns.GiveBack(*turn, *member, status);
    }
  });
  RETURN_IF_ERROR(turns.status());
  std::vector<TrainedMember> trained;
  for (std::optional<Member>& member : members) {
    ASSIGN_OR_RETURN(trained.emplace_back(), member->Finish());
  }
  if (recipe.starts > 1) trained = {std::ranges::min(trained, {}, &TrainedMember::held_out_loss)};
  return trained;
}

std::vector<Network> TakeNetworks(std::vector<TrainedMember>& members) {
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

std::vector<EpochLoss> MeanCurve(const std::vector<TrainedMember>& members) {
  std::vector<EpochLoss> mean;
  for (const TrainedMember& member : members) mean.resize(std::max(mean.size(), member.curve.size()));
  for (size_t epoch = 0; epoch < mean.size(); ++epoch) {
    for (const TrainedMember& member : members) {
      const EpochLoss& loss = member.curve[std::min(epoch + 1, member.curve.size()) - 1];
      mean[epoch].training += loss.training / static_cast<double>(members.size());
      mean[epoch].held_out += loss.held_out / static_cast<double>(members.size());
    }
  }
  return mean;
}

}  // namespace scorenet
