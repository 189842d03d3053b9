#pragma once

#include <string>
#include <vector>

#include "scorenet/v1/scorenet.pb.h"

// One row of a PredictResponse, as users read it.
namespace scorenet {

// Each as "FIELD: MESSAGE".
std::vector<std::string> WarningsOfRow(const v1::PredictResponse& response, int row);

// Such as "unseen".
std::string KindOf(const v1::Reason& reason);

// Appends the members of the row's object, without its braces. The response must spell its labels out.
void AppendPredictionMembers(const v1::PredictResponse& response, int row, std::string& out);

}  // namespace scorenet
