#pragma once

#include "scorenet/v1/scorenet.pb.h"
#include "server/base/monitor.h"
#include "server/rpc/backend.h"
#include "server/rpc/incoming.h"

namespace scorenet {

// The long calls that make a version: Train, Update and ImportModel.
absl::Status MakeVersion(Backend& backend, const Incoming<v1::TrainRequest>& incoming, Monitor& monitor,
                         v1::TrainResponse& response);
absl::Status MakeVersion(Backend& backend, const Incoming<v1::UpdateRequest>& incoming, Monitor& monitor,
                         v1::TrainResponse& response);
absl::Status MakeVersion(Backend& backend, const Incoming<v1::ImportModelRequest>& incoming, Monitor& monitor,
                         v1::TrainResponse& response);

}  // namespace scorenet
