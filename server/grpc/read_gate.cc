#include "server/grpc/read_gate.h"

#include <algorithm>
#include <utility>

#include "server/base/machine.h"
#include "server/grpc/settings.h"

namespace scorenet {
namespace {

constexpr std::chrono::milliseconds kStallPeriod(100);
// A fast network delivers a few megabytes in this time.
constexpr std::chrono::milliseconds kSurplusPeriod(5);

}  // namespace

ReadGate::ReadGate(Budgets& budgets, size_t threads)
    : budgets_(budgets),
      places_(std::max(budgets.process_bytes / 8 / budgets.max_message_bytes, threads + 2)),
      sent_ahead_(budgets.queue),
      watcher_([this](const std::stop_token& stop) { Watch(stop); }) {}

void ReadGate::Enter(Reader& reader) {
  std::unique_lock lock(mutex_);
  reader.position_ = waiting_.insert(waiting_.end(), &reader);
  AdmitWaiting(lock, places_);
}

bool ReadGate::Leave(Reader& reader, size_t bytes_read) {
  std::unique_lock lock(mutex_);
  if (reader.round_ == round_) --counted_;
  if (!reader.is_shed_) {
    ++ended_;
    reading_.erase(reader.position_);
  }
  // The requests that wait are taken to be like this one.
  sent_ahead_.Force(waiting_.size() * std::min(bytes_read, WindowBytes(budgets_)));
  AdmitWaiting(lock, places_);
  return !reader.is_shed_;
}

void ReadGate::AdmitWaiting(std::unique_lock<std::mutex>& lock, size_t places) {
  while (!waiting_.empty() && counted_ < places) {
    Reader& reader = *waiting_.front();
    reading_.splice(reading_.end(), waiting_, reader.position_);
    ++counted_;
    reader.round_ = round_;
    lock.unlock();
    reader.StartRead();
    lock.lock();
  }
}

// The lock stays held, so that no reader can leave and be destroyed meanwhile.
void ReadGate::ShedSurplus() {
  const size_t resident = ResidentBytes();
  if (!IsShort(resident)) return;
  const size_t ceiling = budgets_.process_bytes / 8 * 7;
  const size_t fitting = (ceiling - std::min(ceiling, resident)) / budgets_.max_message_bytes;
  // The newest may not have stalled. The oldest stays too, so that on a slow network some request ends.
  while (reading_.size() > std::max(fitting, places_ + 1)) {
    Reader& reader = **std::next(reading_.begin());
    reading_.erase(reader.position_);
    reader.is_shed_ = true;
    reader.ShedRead();
  }
}

void ReadGate::Watch(const std::stop_token& stop) {
  std::condition_variable_any stopped;
  std::unique_lock lock(mutex_);
  const auto sleep = [&](std::chrono::milliseconds time) {
    return !stopped.wait_for(lock, stop, time, [&stop] { return stop.stop_requested(); });
  };
  for (size_t stalls = 0; !stop.stop_requested();) {
    auto left = kStallPeriod;
    for (; left.count() > 0 && reading_.size() > places_ && sleep(kSurplusPeriod); left -= kSurplusPeriod)
      ShedSurplus();
    if (!sleep(left)) return;
    stalls = std::exchange(ended_, 0) == 0 && !waiting_.empty() ? stalls + 1 : 0;
    if (stalls == 0) continue;
    const size_t stalls_per_round = IsShort(ResidentBytes()) ? 10 : 1;
    if (stalls % stalls_per_round != 0) continue;
    ++round_;
    counted_ = 0;
    // Doubling gets past a thousand stalled callers within ten rounds.
    AdmitWaiting(lock, places_ << std::min<size_t>(stalls / stalls_per_round - 1, 10));
  }
}

}  // namespace scorenet
