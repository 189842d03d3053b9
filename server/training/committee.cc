#include "server/training/committee.h"

#include <algorithm>
#include <deque>
#include <mutex>

#include "server/base/limits.h"

namespace scorenet {
namespace {

// Hands out one epoch of one member at a time, so that five members keep two cores busy to the end.
class Turns {
 public:
  explicit Turns(size_t members) : statuses_(members) {
    for (size_t i = 0; i < members; ++i) waiting_.push_back(i);
  }

  std::optional<size_t> Take() {
    const std::lock_guard lock(mutex_);
    if (waiting_.empty() || failed_) return std::nullopt;
    const size_t member = waiting_.front();
    waiting_.pop_front();
    return member;
  }

  void GiveBack(size_t member, const absl::Status& status, bool finished) {
    const std::lock_guard lock(mutex_);
    statuses_[member] = status;
    failed_ = failed_ || !status.ok();
    if (!finished) waiting_.push_back(member);
  }

  absl::Status status() const {
    for (const absl::Status& status : statuses_) RETURN_IF_ERROR(status);
    return absl::OkStatus();
  }

 private:
  std::mutex mutex_;
  std::deque<size_t> waiting_;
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
  resources.workers.ForEach(std::min(members.size(), resources.workers.size()), [&](size_t /*worker*/) {
    while (const std::optional<size_t> turn = turns.Take()) {
      std::optional<Member>& member = members[*turn];
      if (!member) member.emplace(lesson, recipe, std::move(splits[*turn]), *turn);
      const absl::Status status = member->RunEpoch(resources.monitor);
      resources.monitor.Report(static_cast<double>(member->epochs_run()) /
                               static_cast<double>(recipe.epochs));
      turns.GiveBack(*turn, status, member->finished());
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
