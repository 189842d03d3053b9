#pragma once

#include <memory>
#include <string>

#include "server/rpc/server_options.h"

namespace scorenet {

// A running server. Destroying it stops it gracefully: health turns to NOT_SERVING, calls under way get
// `stop_seconds` to finish, and the rest are cancelled.
class Server {
 public:
  // Returns once the stored models are loaded and calls are answered.
  static absl::StatusOr<std::unique_ptr<Server>> Start(const ServerOptions& options);
  virtual ~Server() = default;

  // With the port that was chosen, if the options said 0.
  virtual const std::string& address() const = 0;
};

}  // namespace scorenet
