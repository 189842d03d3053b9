#include "server/base/machine.h"

#include <malloc.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <string>

namespace scorenet {
namespace {

namespace fs = std::filesystem;

// The number at `position` in a file, or 0 where there is none, as in "max" or "-1".
size_t ReadNumber(const fs::path& file, int position = 0) {
  std::ifstream in(file);
  int64_t number = 0;
  for (int i = 0; i <= position; ++i) in >> number;
  return in && number > 0 ? number : 0;
}

void ApplyLimits(size_t quota, size_t period, size_t memory, Machine& machine) {
  if (quota != 0 && period != 0) machine.cpus = std::min(machine.cpus, (quota + period - 1) / period);
  if (memory != 0) machine.memory_bytes = std::min(machine.memory_bytes, memory);
}

fs::path OwnGroup(const fs::path& root) {
  std::ifstream in(root / "proc/self/cgroup");
  for (std::string line; std::getline(in, line);) {
    if (line.starts_with("0::/")) return line.substr(4);
  }
  return {};
}

}  // namespace

Machine ReadMachine(const fs::path& root) {
  cpu_set_t allowed;
  const bool has_affinity = sched_getaffinity(0, sizeof(allowed), &allowed) == 0;
  Machine machine{static_cast<size_t>(has_affinity ? CPU_COUNT(&allowed) : sysconf(_SC_NPROCESSORS_ONLN)),
                  static_cast<size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE))};
  const fs::path groups = root / "sys/fs/cgroup";
  // cgroup v2: every ancestor's limit applies too.
  for (fs::path group = OwnGroup(root);; group = group.parent_path()) {
    ApplyLimits(ReadNumber(groups / group / "cpu.max"), ReadNumber(groups / group / "cpu.max", 1),
                ReadNumber(groups / group / "memory.max"), machine);
    if (!group.has_relative_path()) break;
  }
  // cgroup v1, as a container sees it.
  ApplyLimits(ReadNumber(groups / "cpu/cpu.cfs_quota_us"), ReadNumber(groups / "cpu/cpu.cfs_period_us"),
              ReadNumber(groups / "memory/memory.limit_in_bytes"), machine);
  return machine;
}

size_t ResidentBytes() { return ReadNumber("/proc/self/statm", 1) * sysconf(_SC_PAGESIZE); }

void KeepFreedMemory() {
  // NOLINTBEGIN(concurrency-mt-unsafe): it is called before there are threads.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 16 << 20);
  // NOLINTEND(concurrency-mt-unsafe)
}

void ReleaseFreeMemory() { malloc_trim(0); }

}  // namespace scorenet
