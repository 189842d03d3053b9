#pragma once

#include "server/grpc/call_queues.h"
#include "server/grpc/scorenet_service.h"

namespace scorenet {

// Waits on `queue` for a PredictStream, and then for the next. The arguments must outlive the queues.
void AwaitPredictStream(CallQueues& queues, grpc::ServerCompletionQueue& queue, ScorenetService& service,
                        Backend& backend, IdleWatchdog& watchdog);

}  // namespace scorenet
