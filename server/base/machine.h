#pragma once

#include <cstddef>
#include <filesystem>

namespace scorenet {

// What this process may use: the machine's resources, less what its affinity and control group withhold.
struct Machine {
  size_t cpus = 1;
  size_t memory_bytes = 0;
};

// `root` stands for `/`, under which proc/self/cgroup and sys/fs/cgroup are read.
Machine ReadMachine(const std::filesystem::path& root = "/");

size_t ResidentBytes();

// Hands freed heap pages back to the system, as is worth doing after a training.
void ReleaseFreeMemory();

// Lets the allocator hold on to some megabytes between messages. By default it gives them back after each,
// and then waits for the system to clear them again. Call it before any thread starts.
void KeepFreedMemory();

}  // namespace scorenet
