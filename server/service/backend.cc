#include "server/service/backend.h"

#include <thread>

#include "server/base/cancellation.h"

namespace scorenet {

Budgets::Budgets(size_t memory_bytes, size_t scratch_bytes)
    : process_bytes(memory_bytes),
      memory("memory", std::max(memory_bytes / 8 * 7, memory_bytes / 2 + 64 * limits::kMegabyte) -
                           64 * limits::kMegabyte),
      models("memory", memory.limit() / 10 * 9, &memory),
      queue("memory", memory.limit() / 2, &memory),
      scratch("scratch space", scratch_bytes),
      // A message of empty rows takes about 30 times its size once it is parsed.
      max_message_bytes(std::clamp(memory_bytes / 32, 4 * limits::kMegabyte, limits::kMessageBytes)) {}

absl::Status Backend::AwaitMemory(size_t bytes, Reservation& reservation) const {
  // Large jobs leave a tenth for requests and small jobs.
  const size_t headroom = budgets.memory.limit() / 10;
  for (;; std::this_thread::sleep_for(kCancellationPeriod / 5)) {
    const size_t most = budgets.models.limit() - std::min(budgets.models.limit(), budgets.models.used());
    if (reservation.TryResize(std::min(bytes, most), bytes > headroom / 2 ? headroom / 2 : 0))
      return absl::OkStatus();
    RETURN_IF_ERROR(CancellationScope::Check());
  }
}

void Backend::Drain(std::chrono::steady_clock::time_point deadline) {
  const auto await = [deadline](const auto& is_done) {
    while (!is_done() && std::chrono::steady_clock::now() < deadline)
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
  };
  state = State::kDraining;
  await([this] { return trainings.open() + prediction_streams == 0; });
  state = State::kClosed;
  await([this] { return open_calls == 0; });
  state = State::kStopped;
}

}  // namespace scorenet
