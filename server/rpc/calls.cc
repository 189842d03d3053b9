#include "server/rpc/calls.h"

#include <future>

#include "server/base/background.h"

namespace scorenet {

grpc::Status ToGrpc(const absl::Status& status) {
  if (status.ok()) return grpc::Status::OK;
  // A client takes 8 KB of trailers by default, and each byte may be sent as three.
  constexpr size_t kMaxBytes = 2'000;
  return {static_cast<grpc::StatusCode>(status.code()), MessageOf(status).substr(0, kMaxBytes)};
}

absl::Status RunWatched(grpc::ServerContext& context, Monitor& monitor,
                        const std::function<absl::Status()>& work, const std::function<void()>& tick) {
  constexpr std::chrono::milliseconds kPeriod(50);
  std::future<absl::Status> done = std::async(std::launch::async, [&work] {
    MoveToBackground();
    return work();
  });
  for (size_t periods = 1; done.wait_for(kPeriod) != std::future_status::ready; ++periods) {
    if (context.IsCancelled()) monitor.Cancel();
    if (periods % 10 == 0) tick();
  }
  return done.get();
}

}  // namespace scorenet
