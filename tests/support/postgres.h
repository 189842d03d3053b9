#pragma once

#include <optional>

#include "support/process.h"

namespace scorenet {

// Debian's PostgreSQL, running in a scratch folder, on a socket there.
class Postgres {
 public:
  Postgres();
  ~Postgres() { Stop(); }

  std::string url() const { return "postgresql:///postgres?user=scorenet&host=" + folder_.path().string(); }
  void Start();
  // As a crash would.
  void Stop();

 private:
  TempFolder folder_;
  std::optional<Process> process_;
};

}  // namespace scorenet
