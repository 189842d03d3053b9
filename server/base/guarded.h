#pragma once

#include <functional>

#include "server/base/status.h"

namespace scorenet {

// Runs `work`, and turns what it throws into a status, as no request or model may end the server.
absl::Status Guarded(const std::function<absl::Status()>& work);

}  // namespace scorenet
