#pragma once

#include <string>

namespace scorenet {

// The routes in OpenAPI 3.1, with the messages and comments of the .proto files.
std::string OpenApiDescription();

}  // namespace scorenet
