#include "server/rpc/tuning.h"

#include <grpcpp/version_info.h>

#include <cstdlib>

#include "absl/synchronization/mutex.h"

namespace scorenet {

void TuneGrpc() {
  // Debian's Abseil is built to check each of gRPC's locks for deadlock, which takes a twentieth of a call.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
#if GRPC_CPP_VERSION_MINOR > 51
  // Later releases read sockets on threads of their own, and hand each call over. With that turned off the
  // queues' threads read them, and answer about 40% more calls. An operator's own choice stands.
  setenv("GRPC_EXPERIMENTS", "-event_engine_listener", /*overwrite=*/0);  // NOLINT(concurrency-mt-unsafe)
#endif
}

}  // namespace scorenet
