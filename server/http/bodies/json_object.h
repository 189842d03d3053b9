#pragma once

#include <simdjson.h>

#include <functional>

#include "server/base/status.h"

namespace scorenet {

using JsonElement = simdjson::dom::element;

// Parses the first `length` bytes of a body, which must be one JSON object, and gives it to `read`. A bare
// NaN becomes null. The body is copied unless it has a little spare capacity, as the parser reads ahead.
absl::Status WithJsonObject(const std::string& body, size_t length,
                            const std::function<absl::Status(simdjson::dom::object, bool had_nan)>& read);

}  // namespace scorenet
