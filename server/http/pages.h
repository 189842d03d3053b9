#pragma once

#include <optional>

#include "server/http/listener/connection.h"

namespace scorenet {

// One of the console's files or /openapi.json, which need no token; or nothing, for another path.
std::optional<Reply> PageAt(std::string_view path);

}  // namespace scorenet
