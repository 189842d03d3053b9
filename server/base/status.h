#pragma once

#include <fmt/format.h>

#include <functional>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

// Each use gets a variable of its own, so that they can nest.
#define SCORENET_PASTE(a, b) a##b
#define SCORENET_UNIQUE(number) SCORENET_PASTE(outcome_, number)

// NOLINTBEGIN(bugprone-macro-parentheses): `name` and `target` are declared here.
#define SCORENET_RETURN_IF_ERROR(name, expression) \
  if (absl::Status name = (expression); !name.ok()) return name
#define SCORENET_ASSIGN_OR_RETURN(name, target, expression) \
  auto name = (expression);                                 \
  if (!name.ok()) return name.status();                     \
  target = *std::move(name)
// NOLINTEND(bugprone-macro-parentheses)

#define RETURN_IF_ERROR(expression) SCORENET_RETURN_IF_ERROR(SCORENET_UNIQUE(__COUNTER__), expression)
#define ASSIGN_OR_RETURN(target, expression) \
  SCORENET_ASSIGN_OR_RETURN(SCORENET_UNIQUE(__COUNTER__), target, expression)

// Helpers for making and propagating absl::Status errors.
namespace scorenet {

template <typename... Args>
absl::Status Error(absl::StatusCode code, fmt::format_string<Args...> format, Args&&... args) {
  return absl::Status(code, fmt::format(format, std::forward<Args>(args)...));
}

template <typename... Args>
absl::Status Invalid(fmt::format_string<Args...> format, Args&&... args) {
  return Error(absl::StatusCode::kInvalidArgument, format, std::forward<Args>(args)...);
}

template <typename... Args>
absl::Status Exhausted(fmt::format_string<Args...> format, Args&&... args) {
  return Error(absl::StatusCode::kResourceExhausted, format, std::forward<Args>(args)...);
}

inline std::string MessageOf(const absl::Status& status) { return std::string(status.message()); }

// A caller's text made safe for an error message: quoted, truncated, valid UTF-8, control characters escaped.
std::string Quoted(std::string_view text);

// Runs `work` and turns its exceptions into a status, so that no request or model can crash the server.
absl::Status CatchExceptions(const std::function<absl::Status()>& work);

inline absl::Status CallerGone() { return absl::CancelledError("the caller has gone"); }

}  // namespace scorenet
