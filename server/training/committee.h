#pragma once

#include <vector>

#include "server/training/member.h"
#include "server/training/resources.h"

namespace scorenet {

// Trains a member on each split, side by side. The result does not depend on the threads.
absl::StatusOr<std::vector<TrainedMember>> TrainMembers(const Lesson& lesson, const Recipe& recipe,
                                                        std::vector<Split> splits,
                                                        const Resources& resources);

// The members' networks. Linear ones are averaged into one.
std::vector<Network> TakeNetworks(std::vector<TrainedMember>& members);

// The mean over the members, for as long as any of them ran.
std::vector<EpochLoss> MeanCurve(const std::vector<TrainedMember>& members);

}  // namespace scorenet
