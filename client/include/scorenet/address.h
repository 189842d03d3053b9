#pragma once

#include <string_view>

namespace scorenet {

// Whether traffic to HOST:PORT, or to each of a list of them, stays on this machine. Names other than
// localhost are not looked up, and count as remote.
bool IsLoopback(std::string_view addresses);

}  // namespace scorenet
