#include "server/rpc/backend.h"

#include "server/base/limits.h"

namespace scorenet {

Backend::Backend(Registry& models, Access rules, size_t threads, size_t memory_bytes,
                 std::chrono::milliseconds patience)
    : registry(models),
      access(std::move(rules)),
      scorers(threads),
      loaders(2, Workers::Priority::kBackground),
      trainers(threads, Workers::Priority::kBackground),
      trainings(limits::kRunningTrainings, limits::kOpenTrainings),
      // A third is kept for the models that are served and for requests.
      memory_for_a_training(memory_bytes / 3 * 2 / limits::kRunningTrainings),
      stalls(patience) {}

}  // namespace scorenet
