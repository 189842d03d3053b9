#pragma once

#include <vector>

#include "server/http/listener/connection.h"

namespace scorenet {

// Keeps the pages of other sites, which a user's browser runs, away from the server.
struct SiteGuard {
  // A page can point a name of its own at any address, and so pass for the same site. Where that is a danger,
  // Host must be an address, localhost or one of `names`.
  bool checks_host = false;
  std::vector<std::string> names;

  absl::Status Check(const Connection& request) const;
};

// Refuses the types that a page can post without asking first.
absl::Status CheckContentType(const Connection& request);

}  // namespace scorenet
