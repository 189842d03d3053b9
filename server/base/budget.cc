#include "server/base/budget.h"

#include "server/base/limits.h"

namespace scorenet {

bool Budget::TryTake(size_t bytes, size_t headroom) {
  if (bytes > limit_) return false;
  const bool fits =
      (used_ += bytes) + headroom <= limit_ && (parent_ == nullptr || parent_->TryTake(bytes, 0));
  if (!fits) used_ -= bytes;
  return fits;
}

// Unsigned arithmetic wraps, so this also subtracts.
void Budget::Add(size_t bytes) {
  for (Budget* budget = this; budget != nullptr; budget = budget->parent_) budget->used_ += bytes;
}

bool Reservation::TryResize(size_t bytes, size_t headroom) {
  if (bytes <= bytes_) {
    Force(bytes);
  } else if (budget_->TryTake(bytes - bytes_, headroom)) {
    bytes_ = bytes;
  }
  return bytes_ == bytes;
}

absl::Status Reservation::Resize(size_t bytes, std::string_view purpose) {
  if (TryResize(bytes)) return absl::OkStatus();
  const auto megabytes = [](size_t size) { return (size + limits::kMegabyte - 1) / limits::kMegabyte; };
  const Budget* full = budget_;
  while (full->parent_ != nullptr && full->used_ - bytes_ + bytes <= full->limit_) full = full->parent_;
  return Exhausted("{} needs {} MB of {}; the server has {} MB to share out, and {} MB are in use. {}",
                   purpose, megabytes(bytes), full->name_, megabytes(full->limit_),
                   megabytes(full->used_ - bytes_),
                   bytes > full->limit_ ? "Send less, or give the server more" : "Try again later");
}

void Reservation::Force(size_t bytes) {
  if (bytes != bytes_) budget_->Add(bytes - bytes_);
  bytes_ = bytes;
}

}  // namespace scorenet
