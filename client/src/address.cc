#include "scorenet/address.h"

#include <arpa/inet.h>

#include <string>

namespace scorenet {

bool IsLoopback(std::string_view addresses) {
  if (addresses.starts_with("unix:")) return true;
  if (const size_t comma = addresses.find(','); comma != std::string_view::npos) {
    return IsLoopback(addresses.substr(0, comma)) && IsLoopback(addresses.substr(comma + 1));
  }
  const std::string host(addresses.substr(0, addresses.rfind(':')));
  in_addr address{};
  constexpr uint32_t kLoopbackNet = 127;
  return host == "localhost" || host == "[::1]" ||
         (inet_pton(AF_INET, host.c_str(), &address) == 1 && ntohl(address.s_addr) >> 24 == kLoopbackNet);
}

}  // namespace scorenet
