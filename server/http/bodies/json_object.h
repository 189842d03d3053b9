#pragma once

#include <simdjson.h>

#include <functional>

#include "server/base/status.h"

namespace scorenet {

using JsonElement = simdjson::dom::element;

// Parses a body that must be one JSON object, and gives it to `read`. A bare NaN becomes null.
absl::Status WithJsonObject(std::string_view text,
                            const std::function<absl::Status(simdjson::dom::object, bool had_nan)>& read);

}  // namespace scorenet
