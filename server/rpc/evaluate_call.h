#pragma once

#include "scorenet/v1/scorenet.pb.h"
#include "server/rpc/backend.h"
#include "server/rpc/incoming.h"

namespace scorenet {

absl::Status HandleEvaluate(Backend& backend, const Incoming<v1::EvaluateRequest>& incoming,
                            v1::EvaluateResponse& response);

}  // namespace scorenet
