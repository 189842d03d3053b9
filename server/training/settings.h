#pragma once

#include <span>
#include <string>

#include "scorenet/v1/settings.pb.h"
#include "server/base/status.h"

// Validates training settings, and merges them with inherited ones.
namespace scorenet {

// INVALID_ARGUMENT for a value that is out of range whatever the data.
absl::Status CheckSettings(const v1::Settings& settings);

using LabelMap = google::protobuf::Map<std::string, std::string>;

// `settings` with `field` as the label field (unless it is empty), and `renames` applied before `label_map`.
v1::Settings WithLabels(v1::Settings settings, const std::string& field, const LabelMap& renames);

// `given`, with each setting that it lacks taken from `inherited` unless `reset` names it or holds "all".
// Settings that name fields are inherited field by field.
absl::StatusOr<v1::Settings> Inherit(const v1::Settings& given, v1::Settings inherited,
                                     std::span<const std::string> reset);

}  // namespace scorenet
