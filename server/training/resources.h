#pragma once

#include "server/base/monitor.h"
#include "server/base/workers.h"

namespace scorenet {

// What one training may use.
struct Resources {
  Workers& workers;
  Monitor& monitor;
  size_t memory_bytes;
};

}  // namespace scorenet
