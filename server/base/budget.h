#pragma once

#include <atomic>

#include "server/base/status.h"

namespace scorenet {

// A number of bytes, of memory or of scratch space, that many calls draw on. Thread-safe.
class Budget {
 public:
  // `name`, such as "memory", is for errors. All that is taken is also taken from `parent`, if any.
  Budget(const char* name, size_t limit, Budget* parent = nullptr)
      : name_(name), limit_(limit), parent_(parent) {}

  size_t limit() const { return limit_; }
  size_t used() const { return used_; }

 private:
  friend class Reservation;
  bool TryTake(size_t bytes, size_t headroom);
  void Add(size_t bytes);

  const char* name_;
  size_t limit_;
  Budget* parent_;
  std::atomic<size_t> used_ = 0;
};

// Bytes of a budget, until it is destroyed. The budget must outlive it.
class Reservation {
 public:
  explicit Reservation(Budget& budget) : budget_(&budget) {}
  ~Reservation() { Force(0); }
  Reservation(Reservation&& other) noexcept
      : budget_(other.budget_), bytes_(std::exchange(other.bytes_, 0)) {}

  size_t bytes() const { return bytes_; }

  // False, with no change, unless the budget then has `headroom` left.
  bool TryResize(size_t bytes, size_t headroom = 0);
  // RESOURCE_EXHAUSTED, naming `purpose` (such as "this request"), if it does not fit.
  absl::Status Resize(size_t bytes, std::string_view purpose);
  // For what is in memory already, or is small: it may go past the limit.
  void Force(size_t bytes);

 private:
  Budget* budget_;
  size_t bytes_ = 0;
};

}  // namespace scorenet
