#pragma once

#include <absl/status/statusor.h>
#include <gmock/gmock.h>

#include <chrono>
#include <stdexcept>
#include <thread>

namespace scorenet {

using Code = absl::StatusCode;

// An error ends the test, with its message.
inline void Must(const absl::Status& status) {
  if (!status.ok()) throw std::runtime_error(status.ToString());
}

template <typename T>
T Must(absl::StatusOr<T> result) {
  Must(result.status());
  return *std::move(result);
}

inline absl::Status StatusIn(const absl::Status& status) { return status; }

template <typename T>
absl::Status StatusIn(const absl::StatusOr<T>& result) {
  return result.status();
}

MATCHER_P2(FailsWith, code, words, "") {
  const absl::Status status = StatusIn(arg);
  *result_listener << status.ToString();
  return status.code() == code && std::string(status.message()).find(words) != std::string::npos;
}

inline auto IsRefused(const char* words) { return FailsWith(Code::kInvalidArgument, words); }

// Whether it comes true within a time that only a fault would use up.
template <typename Condition>
bool Eventually(const Condition& condition) {
  for (int tries = 0; tries < 6000; ++tries) {
    if (condition()) return true;
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  return false;
}

}  // namespace scorenet
