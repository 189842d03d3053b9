#include "server/grpc/settings.h"

#include <absl/synchronization/mutex.h>
#include <grpcpp/grpcpp.h>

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

size_t WindowBytes(const Budgets& budgets) {
  return std::clamp(budgets.process_bytes / 4096, size_t{65'535}, limits::kMegabyte);
}

void ConfigureGrpc(const Budgets& budgets, std::chrono::milliseconds connection_time,
                   grpc::ServerBuilder& builder) {
  // By default a second server would share the port, and get half of the calls.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  builder.SetMaxReceiveMessageSize(static_cast<int>(budgets.max_message_bytes));
  builder.AddChannelArgument(GRPC_ARG_ENABLE_PER_MESSAGE_DECOMPRESSION, 0);
  // A call that is not being read may send ahead as far as its window. Probing for bandwidth raises that to
  // megabytes, and makes streams about 15% faster, so only a server with memory to spare does it.
  builder.AddChannelArgument(GRPC_ARG_HTTP2_BDP_PROBE,
                             budgets.process_bytes >= 8192 * limits::kMegabyte ? 1 : 0);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_STREAM_LOOKAHEAD_BYTES, static_cast<int>(WindowBytes(budgets)));
  // Each connection keeps a buffer of up to this size.
  builder.AddChannelArgument(GRPC_ARG_TCP_MAX_READ_CHUNK_SIZE, 256 << 10);
  // Clients look the name up again when they reconnect, and so find new replicas. Calls under way are not
  // disturbed.
  builder.AddChannelArgument(GRPC_ARG_MAX_CONNECTION_AGE_MS, static_cast<int>(connection_time.count()));
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1);
  // Pings find a client that has vanished, which would otherwise hold its stream for good.
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, 30'000);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, 20'000);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, 5'000);
  builder.AddChannelArgument(GRPC_ARG_MAX_CONCURRENT_STREAMS, 1'024);
  builder.AddChannelArgument(GRPC_ARG_ENABLE_CHANNELZ, 0);
  grpc::ResourceQuota quota;
  // Past its quota gRPC resets calls at random, so that is only a last resort, behind the read gate.
  quota.SetMaxThreads(limits::kBlockingCalls)
      .Resize(std::max(budgets.process_bytes, 2 * limits::kMessageBytes));
  builder.SetResourceQuota(quota);
}

}  // namespace scorenet
