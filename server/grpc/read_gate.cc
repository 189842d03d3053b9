#include "server/grpc/read_gate.h"

#include <algorithm>
#include <utility>

#include "server/base/machine.h"

namespace scorenet {
namespace {

constexpr std::chrono::milliseconds kStallPeriod(100);
// A fast network delivers a few megabytes in this time.
constexpr std::chrono::milliseconds kSurplusPeriod(5);

}  // namespace

ReadGate::ReadGate(size_t places, size_t max_resident_bytes)
    : places_(places),
      max_resident_bytes_(max_resident_bytes),
      watcher_([this](const std::stop_token& stop) { Watch(stop); }) {}

void ReadGate::Enter(Reader& reader) {
  std::unique_lock lock(mutex_);
  reader.position_ = waiting_.insert(waiting_.end(), &reader);
  AdmitWaiting(lock, places_);
}

bool ReadGate::Leave(Reader& reader) {
  std::unique_lock lock(mutex_);
  ++ended_;
  if (reader.round_ == round_) --counted_;
  if (!reader.is_shed_) reading_.erase(reader.position_);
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
  for (; reading_.size() > places_; reading_.pop_front()) {
    reading_.front()->is_shed_ = true;
    reading_.front()->ShedRead();
  }
}

void ReadGate::Watch(const std::stop_token& stop) {
  std::condition_variable_any stopped;
  std::unique_lock lock(mutex_);
  const auto sleep = [&](std::chrono::milliseconds time) {
    return !stopped.wait_for(lock, stop, time, [&stop] { return stop.stop_requested(); });
  };
  const auto has_room = [this] { return ResidentBytes() < max_resident_bytes_; };
  for (size_t stalls = 0; !stop.stop_requested();) {
    auto left = kStallPeriod;
    for (; left.count() > 0 && reading_.size() > places_ && sleep(kSurplusPeriod); left -= kSurplusPeriod) {
      if (!has_room()) ShedSurplus();
    }
    if (!sleep(left)) return;
    stalls = std::exchange(ended_, 0) == 0 && !waiting_.empty() ? stalls + 1 : 0;
    if (stalls == 0) continue;
    const bool widens = has_room();
    if (!widens && stalls % 10 != 0) continue;
    ++round_;
    counted_ = 0;
    // Doubling gets past a thousand stalled callers within a second.
    AdmitWaiting(lock, widens ? places_ << std::min<size_t>(stalls - 1, 10) : places_);
  }
}

}  // namespace scorenet
