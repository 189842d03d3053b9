#pragma once

#include <functional>

#include "server/base/background.h"
#include "server/base/status.h"

namespace scorenet {

// A call's messages, whether it is unary or streamed.
template <typename Request>
struct Incoming {
  // The next message, valid until the one after it, or null at the end.
  std::function<absl::StatusOr<const Request*>()> next;
  // Whether the caller is still there. The end of a cancelled stream looks like that of a whole one, so
  // this is asked before anything is stored.
  std::function<bool()> is_awaited;

  absl::StatusOr<const Request*> First() const {
    ASSIGN_OR_RETURN(const Request* message, next());
    if (message == nullptr) return Invalid("the stream has no messages");
    return message;
  }

  // Calls `take` with `message` and with each one after it.
  absl::Status ForEachFrom(const Request* message,
                           const std::function<absl::Status(const Request&)>& take) const {
    while (message != nullptr) {
      RETURN_IF_ERROR(take(*message));
      GiveWay();
      ASSIGN_OR_RETURN(message, next());
      GiveWay();
    }
    return absl::OkStatus();
  }
};

}  // namespace scorenet
