#pragma once

#include <string>

#include "scorenet/v1/evaluation.pb.h"

namespace scorenet::cli {

enum class Tables { kFew, kAll };

std::string FormatMeasures(const v1::Evaluation& evaluation, Tables tables);

// With four decimals, or "-" if there is no such value.
std::string Fixed(double value, bool exists = true);
std::string Percent(double share);

}  // namespace scorenet::cli
