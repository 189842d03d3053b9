#pragma once

#include "scorenet/stored/model.pb.h"
#include "scorenet/v1/version.pb.h"
#include "server/base/status.h"

// Upgrades models and version records of earlier releases on load. Stored bytes and scores never change.
namespace scorenet {

// The model format that this release writes.
constexpr uint32_t kModelFormat = 2;

// DATA_LOSS for a model of a later format.
absl::Status MigrateModel(stored::Model& model);

void MigrateRecord(v1::VersionInfo& info);

}  // namespace scorenet
