#pragma once

#include "server/grpc/call_queues.h"
#include "server/grpc/serve.h"

namespace scorenet {

// Waits on `queue` for a PredictStream, and then for the next. `position` is the method's in the transport's
// service.
void AwaitPredictStream(CallQueues& queues, grpc::ServerCompletionQueue& queue, Transport& transport,
                        int position);

}  // namespace scorenet
