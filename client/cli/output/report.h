#pragma once

#include <string>
#include <vector>

#include "scorenet/v1/drift.pb.h"
#include "scorenet/v1/version.pb.h"

namespace scorenet::cli {

// One HTML page that needs no other file.
std::string ReportPage(const v1::VersionInfo& info, const v1::Drift& drift,
                       const std::vector<v1::VersionInfo>& versions);

}  // namespace scorenet::cli
