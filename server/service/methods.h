#pragma once

#include <algorithm>
#include <array>
#include <stdexcept>
#include <string_view>

namespace scorenet {

// Each role may do all that those before it may.
enum class Role { kPredict, kAdmin };

struct MethodInfo {
  std::string_view name;
  Role role;
  // A stopping server refuses a long call at once, and serves short ones to the end.
  bool is_long = false;
};

// Every call that is served but the health check, and the role that it takes.
constexpr auto kMethods = std::to_array<MethodInfo>({
    {"Predict", Role::kPredict},         {"PredictStream", Role::kPredict, true},
    {"ListModels", Role::kPredict},      {"GetModel", Role::kPredict},
    {"ListVersions", Role::kPredict},    {"GetDrift", Role::kPredict},
    {"GetPolicy", Role::kPredict},       {"ServerLive", Role::kPredict},
    {"ServerReady", Role::kPredict},     {"ModelReady", Role::kPredict},
    {"ServerMetadata", Role::kPredict},  {"ModelMetadata", Role::kPredict},
    {"ModelInfer", Role::kPredict},      {"ServerReflectionInfo", Role::kPredict},
    {"Train", Role::kAdmin, true},       {"TrainStream", Role::kAdmin, true},
    {"Update", Role::kAdmin, true},      {"UpdateStream", Role::kAdmin, true},
    {"ExportModel", Role::kAdmin, true}, {"ImportModel", Role::kAdmin, true},
    {"Evaluate", Role::kAdmin, true},    {"SetAlias", Role::kAdmin},
    {"DeleteAlias", Role::kAdmin},       {"SetThreshold", Role::kAdmin},
    {"DeleteModel", Role::kAdmin},       {"DeleteVersion", Role::kAdmin},
    {"PruneVersions", Role::kAdmin},     {"Backup", Role::kAdmin, true},
    {"ListHistory", Role::kAdmin},       {"SetRecording", Role::kAdmin},
    {"SetSplit", Role::kAdmin},          {"ListDecisions", Role::kAdmin, true},
    {"AddOutcomes", Role::kAdmin, true}, {"Forget", Role::kAdmin},
});

// A position in kMethods.
using Method = size_t;

// A name that is not listed does not compile.
consteval Method MethodNamed(std::string_view name) {
  const auto* found = std::ranges::find(kMethods, name, &MethodInfo::name);
  return found != kMethods.end() ? found - kMethods.begin() : throw std::invalid_argument("no such method");
}

}  // namespace scorenet
