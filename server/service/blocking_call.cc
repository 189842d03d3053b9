#include "server/service/blocking_call.h"

#include <future>

#include "server/base/background.h"
#include "server/base/cancellation.h"

namespace scorenet {

BlockingCall::BlockingCall(Backend& backend, Method method)
    : call(backend, method), memory_(backend.budgets.memory) {
  call.is_connected = [this] { return CheckConnected().ok(); };
}

absl::Status BlockingCall::ReserveForRequest(size_t bytes) {
  memory_.Force(0);
  // A job that is under way waits a while for memory, as failing would lose all that it has sent.
  for (int waits = 0; waits < 200 && !memory_.TryResize(bytes) && CheckConnected().ok(); ++waits)
    std::this_thread::sleep_for(kCancellationPeriod);
  return memory_.Resize(bytes, "this request");
}

absl::Status BlockingCall::InBackground(const std::function<absl::Status()>& work,
                                        const std::function<void()>& tick) {
  std::future<absl::Status> done = std::async(std::launch::async, [&] {
    MoveToBackground();
    const CancellationScope scope([this] { return CheckConnected(); });
    return work();
  });
  for (size_t periods = 1; done.wait_for(kCancellationPeriod) != std::future_status::ready; ++periods) {
    if (!CheckConnected().ok()) call.monitor.Cancel();
    if (tick && periods % 10 == 0) tick();
  }
  return done.get();
}

}  // namespace scorenet
