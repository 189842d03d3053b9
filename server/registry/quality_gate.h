#pragma once

#include <optional>
#include <string>

#include "server/analysis/skill.h"
#include "server/registry/version.h"

// The quality checks that a new version must pass to be promoted automatically.
namespace scorenet {

// The log losses of a new version and the live one, on the call's validation rows.
struct ValidationResult {
  size_t rows;
  LossComparison losses;
  Estimate skill;
  Estimate rival_skill;
};

// Why a new version is plainly worse than the live one, or cannot be judged; else "". It quotes no cell.
std::string QualityProblem(const Version& live, const Model& model, const v1::VersionInfo& info,
                           const std::optional<ValidationResult>& validation);

// Says what the two log losses were.
std::string DescribeLosses(const LossComparison& losses, uint32_t live_version);

}  // namespace scorenet
