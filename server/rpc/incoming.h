#pragma once

#include <functional>

namespace scorenet {

// A call's messages, whether it is unary or streamed.
template <typename Request>
struct Incoming {
  // The next message, valid until the one after it, or null at the end.
  std::function<const Request*()> next;
  // Whether the caller is still there. The end of a cancelled stream looks like that of a whole one, so
  // this is asked before anything is stored.
  std::function<bool()> is_awaited;
};

}  // namespace scorenet
