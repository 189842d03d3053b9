#include "server/registry/histograms.h"

#include "server/analysis/drift.h"

namespace scorenet {

void AddCounts(std::span<const uint64_t> more, Counts& total) {
  total.resize(std::max(total.size(), more.size()));
  for (size_t i = 0; i < more.size(); ++i) total[i] += more[i];
}

bool VersionHistograms::Add(const Model& model, const Scores& scores) {
  static std::atomic<size_t> threads = 0;
  thread_local const size_t thread = threads++;
  Shard& shard = shards_[thread % shards_.size()];
  const std::lock_guard lock(shard.mutex);
  shard.counts.resize(model.statistics.bin_counts_size());
  CountScores(model, scores.probabilities, shard.counts);
  CountBins(scores.notes.bins, shard.counts);
  return !has_rows_ && !has_rows_.exchange(true);
}

void VersionHistograms::Take(Counts& total) {
  has_rows_ = false;
  for (Shard& shard : shards_) {
    std::unique_lock lock(shard.mutex);
    const Counts counts = std::exchange(shard.counts, {});
    lock.unlock();
    AddCounts(counts, total);
  }
}

}  // namespace scorenet
