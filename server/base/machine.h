#pragma once

#include <cstddef>
#include <filesystem>

namespace scorenet {

// The CPUs and memory that this process may use, given its CPU affinity and cgroup limits.
struct Machine {
  size_t cpus = 1;
  size_t memory_bytes = 0;
};

// `root` stands for `/`, under which proc/self/cgroup and sys/fs/cgroup are read.
Machine ReadMachine(const std::filesystem::path& root = "/");

size_t ResidentBytes();

// Hands freed heap pages back to the system, as is worth doing after a training.
void ReleaseFreeMemory();

// Makes malloc keep some freed megabytes between messages. By default it returns them after each, and the
// kernel must then zero fresh pages. Call it before any thread starts.
void KeepFreedMemory();

}  // namespace scorenet
