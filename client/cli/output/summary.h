#pragma once

#include <string>
#include <vector>

#include "scorenet/v1/scorenet.pb.h"

// Compact text for people to read.
namespace scorenet::cli {

std::string Summarize(const v1::TrainResponse& response);
std::string Summarize(const v1::VersionInfo& info);
std::string SummarizeThreshold(const v1::VersionInfo& info);
std::string Summarize(const v1::EvaluateResponse& response);
std::string Summarize(const v1::Drift& drift);
std::string Summarize(const std::vector<v1::ModelSummary>& models);
std::string Summarize(const std::vector<v1::VersionInfo>& versions);

}  // namespace scorenet::cli
