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
};

// Every call that is served but the health check, and the role that it takes.
constexpr auto kMethods = std::to_array<MethodInfo>({
    {"Predict", Role::kPredict},
    {"PredictStream", Role::kPredict},
    {"ListModels", Role::kPredict},
    {"GetModel", Role::kPredict},
    {"ListVersions", Role::kPredict},
    {"GetDrift", Role::kPredict},
    {"ServerLive", Role::kPredict},
    {"ServerReady", Role::kPredict},
    {"ModelReady", Role::kPredict},
    {"ServerMetadata", Role::kPredict},
    {"ModelMetadata", Role::kPredict},
    {"ModelInfer", Role::kPredict},
    {"ServerReflectionInfo", Role::kPredict},
    {"Train", Role::kAdmin},
    {"TrainStream", Role::kAdmin},
    {"Update", Role::kAdmin},
    {"UpdateStream", Role::kAdmin},
    {"ExportModel", Role::kAdmin},
    {"ImportModel", Role::kAdmin},
    {"Evaluate", Role::kAdmin},
    {"SetAlias", Role::kAdmin},
    {"DeleteAlias", Role::kAdmin},
    {"SetThreshold", Role::kAdmin},
    {"DeleteModel", Role::kAdmin},
    {"DeleteVersion", Role::kAdmin},
});

// A position in kMethods.
using Method = size_t;

// A name that is not listed does not compile.
consteval Method MethodNamed(std::string_view name) {
  const auto* found = std::ranges::find(kMethods, name, &MethodInfo::name);
  return found != kMethods.end() ? found - kMethods.begin() : throw std::invalid_argument("no such method");
}

}  // namespace scorenet
