#pragma once

#include <fmt/format.h>

#include <stdexcept>

#include "absl/status/statusor.h"

namespace scorenet::cli {

// Whatever goes wrong ends the command with its message, so the command line throws where the rest of
// Scorenet returns a status.
class Failure : public std::runtime_error {
 public:
  template <typename... Args>
  explicit Failure(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

// A version was stored, but held back without that being asked for. The command exits with status 3.
class HeldBack : public Failure {
 public:
  using Failure::Failure;
};

inline void OrFail(const absl::Status& status) {
  if (!status.ok())
    throw Failure("{}: {}", absl::StatusCodeToString(status.code()), std::string(status.message()));
}

template <typename T>
T OrFail(absl::StatusOr<T> result) {
  OrFail(result.status());
  return *std::move(result);
}

// Tells the user, on standard error, of something that was passed over or assumed.
void Note(std::string_view message);

}  // namespace scorenet::cli
