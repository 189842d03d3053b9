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

// Does so at its end, if the process has grown meanwhile. Releasing takes as long as the heap is large, which
// a small job should not pay for.
class HeapTrimmer {
 public:
  HeapTrimmer() = default;
  ~HeapTrimmer() {
    if (ResidentBytes() > resident_bytes_ + (4 << 20)) ReleaseFreeMemory();
  }
  HeapTrimmer(const HeapTrimmer&) = delete;
  HeapTrimmer& operator=(const HeapTrimmer&) = delete;

 private:
  size_t resident_bytes_ = ResidentBytes();
};

// Makes malloc keep some freed megabytes between messages. By default it returns them after each, and the
// kernel must then zero fresh pages. Call it before any thread starts.
void KeepFreedMemory();

}  // namespace scorenet
