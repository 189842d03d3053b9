#pragma once

#include <string>
#include <string_view>

namespace scorenet::cli {

// The server's messages name a setting as the API does, in backticks: `settings.ignore`. This gives the flag
// in its place: --ignore.
std::string WithFlagNames(std::string_view text);

}  // namespace scorenet::cli
