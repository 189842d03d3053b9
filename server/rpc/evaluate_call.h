#pragma once

#include "server/rpc/train_call.h"

namespace scorenet {

absl::Status HandleEvaluate(Backend& backend, const Incoming<v1::EvaluateRequest>& incoming,
                            v1::EvaluateResponse& response);

}  // namespace scorenet
