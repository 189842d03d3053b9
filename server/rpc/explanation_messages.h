#pragma once

#include "scorenet/v1/scorenet.pb.h"
#include "server/model/model.h"

namespace scorenet {

// Spells out the explanations of the table's scores, and picks each row's reasons.
absl::Status AddExplanations(const Model& model, const Table& table, const Scores& scores,
                             v1::PredictResponse& response);

}  // namespace scorenet
