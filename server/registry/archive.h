#pragma once

#include <string>
#include <string_view>

#include "server/registry/version.h"

namespace scorenet {

// A version as one file, which docs/format.md describes.
std::string ToArchive(const v1::VersionInfo& info, const Model& model);

struct Archived {
  v1::VersionInfo info;
  Model model;
};

// INVALID_ARGUMENT unless the bytes are a whole archive whose model is safe to score with.
absl::StatusOr<Archived> FromArchive(std::string_view bytes);

}  // namespace scorenet
