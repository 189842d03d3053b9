#pragma once

#include <atomic>
#include <cstdint>

#include "absl/status/status.h"

namespace scorenet {

// The link between a long job and its caller: progress goes one way and cancellation the other. Thread-safe.
class JobMonitor {
 public:
  void Cancel() { cancelled_ = true; }
  bool cancelled() const { return cancelled_.load(std::memory_order_relaxed); }
  absl::Status Check() const {
    return cancelled() ? absl::CancelledError("the training was cancelled") : absl::OkStatus();
  }

  // `stage` must be a literal.
  void Start(const char* stage) {
    fraction_ = 0;
    stage_ = stage;
  }
  void Report(double fraction) { fraction_ = fraction; }
  void AddRows(uint64_t rows) { rows_ += rows; }

  const char* stage() const { return stage_; }
  double fraction() const { return fraction_; }
  uint64_t rows() const { return rows_; }

 private:
  std::atomic<bool> cancelled_ = false;
  std::atomic<const char*> stage_ = "receiving";
  std::atomic<double> fraction_ = 0;
  std::atomic<uint64_t> rows_ = 0;
};

}  // namespace scorenet
