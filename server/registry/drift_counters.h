#pragma once

#include <map>
#include <mutex>
#include <tuple>

#include "scorenet/v1/drift.pb.h"
#include "server/registry/version.h"

namespace scorenet {

// Collects every version's VersionHistograms by the hour, and shares them between replicas through the store.
// Thread-safe.
class DriftCounters {
 public:
  explicit DriftCounters(Store& store);

  // It never waits for the store.
  void Count(const Version& version, const Scores& scores);
  // What fails to be saved is kept for the next time.
  absl::Status Save();
  // Drops the counts of a version whose number may now mean another.
  void Forget(const std::string& name, uint32_t number);

  // Over all replicas. The present hour is one of the `hours`.
  absl::StatusOr<v1::Drift> Drift(const Version& version, uint32_t hours);
  // Over this replica, in the present hour and the one before, as of the last Save. It never waits for the
  // store.
  std::optional<v1::Drift> LocalDrift(const Version& version) const;

 private:
  struct ActiveVersion {
    std::string name;
    uint32_t number;
    std::shared_ptr<VersionHistograms> traffic;
  };
  struct HourCounts {
    Counts counts;
    bool is_saved = false;
  };

  std::vector<StoredTraffic> Gather(int64_t hour);

  Store& store_;
  int64_t replica_;

  std::mutex active_mutex_;
  std::vector<ActiveVersion> active_;

  std::timed_mutex save_mutex_;
  int64_t last_cleanup_hour_ = 0;

  mutable std::mutex hours_mutex_;
  // By name, version and hour.
  std::map<std::tuple<std::string, uint32_t, int64_t>, HourCounts> hours_;
};

}  // namespace scorenet
