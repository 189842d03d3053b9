#include "server/grpc/read_gate.h"

#include "server/base/machine.h"

namespace scorenet {

ReadGate::ReadGate(size_t places, size_t max_resident_bytes)
    : places_(places),
      max_resident_bytes_(max_resident_bytes),
      watcher_([this](const std::stop_token& stop) { Watch(stop); }) {}

void ReadGate::Enter(std::function<void(size_t)> read) {
  std::unique_lock lock(mutex_);
  waiting_.push_back(std::move(read));
  AdmitWaiting(lock, places_);
}

void ReadGate::Leave(size_t round) {
  std::unique_lock lock(mutex_);
  ++ended_;
  if (round == round_) --reading_;
  AdmitWaiting(lock, places_);
}

void ReadGate::AdmitWaiting(std::unique_lock<std::mutex>& lock, size_t places) {
  while (!waiting_.empty() && reading_ < places) {
    const std::function<void(size_t)> read = std::move(waiting_.front());
    waiting_.pop_front();
    ++reading_;
    const size_t round = round_;
    lock.unlock();
    read(round);
    lock.lock();
  }
}

void ReadGate::Watch(const std::stop_token& stop) {
  std::condition_variable_any stopped;
  std::unique_lock lock(mutex_);
  for (size_t stalls = 0; !stopped.wait_for(lock, stop, std::chrono::milliseconds(100),
                                            [&stop] { return stop.stop_requested(); });) {
    stalls = std::exchange(ended_, 0) == 0 && !waiting_.empty() ? stalls + 1 : 0;
    if (stalls == 0) continue;
    const bool has_room = ResidentBytes() < max_resident_bytes_;
    if (!has_room && stalls % 10 != 0) continue;
    ++round_;
    reading_ = 0;
    // Doubling gets past a thousand stalled callers within a second.
    AdmitWaiting(lock, has_room ? places_ << std::min<size_t>(stalls - 1, 10) : places_);
  }
}

}  // namespace scorenet
