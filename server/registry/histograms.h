#pragma once

#include <array>
#include <atomic>
#include <mutex>
#include <vector>

#include "server/model/model.h"

namespace scorenet {

using Counts = std::vector<uint64_t>;

// `total` may be empty.
void AddCounts(std::span<const uint64_t> more, Counts& total);

// One version's histograms of scores and field values since the last Take. Thread-safe.
class VersionHistograms {
 public:
  // Returns true if these are the first rows since the last Take.
  bool Add(const Model& model, const Scores& scores);
  // Moves the counts into `total`.
  void Take(Counts& total);

 private:
  // Sharded by thread, and aligned to cache lines to avoid false sharing.
  struct alignas(64) Shard {
    std::mutex mutex;
    Counts counts;
  };

  std::array<Shard, 16> shards_;
  std::atomic<bool> has_rows_ = false;
};

}  // namespace scorenet
