#pragma once

#include "server/rpc/call_queues.h"
#include "server/rpc/scorenet_service.h"

namespace scorenet {

// Waits on `queue` for a PredictStream, and then for the next. The arguments must outlive the queues.
void AwaitPredictStream(CallQueues& queues, grpc::ServerCompletionQueue& queue, ScorenetService& service,
                        Backend& backend);

}  // namespace scorenet
