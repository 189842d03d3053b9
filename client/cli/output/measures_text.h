#pragma once

#include <string>

#include "scorenet/v1/scorenet.pb.h"

namespace scorenet::cli {

enum class Tables { kFew, kAll };

std::string FormatCutOffs(const v1::Evaluation& evaluation);
std::string FormatMeasures(const v1::Evaluation& evaluation, Tables tables);

// The overall measures of two versions, side by side, and their differences.
std::string FormatComparison(const v1::EvaluateResponse& response);
std::string FormatRecorded(const v1::EvaluateResponse& response);

// With four decimals, or "-" if there is no such value.
std::string Fixed(double value, bool exists = true);
std::string Percent(double share);

}  // namespace scorenet::cli
