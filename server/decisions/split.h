#pragma once

#include "scorenet/v1/scorenet.pb.h"
#include "server/registry/version.h"

// Shares rows out between the live version and a challenger, alike on every replica.
namespace scorenet {

// The positions of the rows that the live version answers, and of those that the challenger does.
using Sides = std::array<std::vector<uint32_t>, 2>;

// A hash of a row's id decides or, where that is "", one of the fields that the live version reads. Raising
// the share, which is in millionths, only adds to the challenger's side.
absl::StatusOr<Sides> ChooseSides(const Version& live, uint32_t challenger, uint32_t share,
                                  const Table& table, std::span<const std::string> ids);

// Puts the two sides' answers back in the order of the rows.
void JoinSides(const Sides& sides, std::array<v1::PredictResponse, 2>& answers, v1::PredictResponse& joined);

}  // namespace scorenet
