#include "server/registry/drift_counters.h"

#include <chrono>
#include <random>

#include "server/analysis/drift.h"
#include "server/base/cancellation.h"
#include "server/base/limits.h"

namespace scorenet {
namespace {

int64_t PresentHour() {
  return std::chrono::floor<std::chrono::hours>(std::chrono::system_clock::now().time_since_epoch()).count();
}

int64_t NewReplicaId() {
  std::random_device random;
  return std::uniform_int_distribution<int64_t>()(random);
}

}  // namespace

DriftCounters::DriftCounters(Store& store) : store_(store), replica_(NewReplicaId()) {}

void DriftCounters::Count(const Version& version, const Scores& scores) {
  if (!version.histograms->Add(version.model, scores)) return;
  const std::lock_guard lock(active_mutex_);
  active_.push_back({version.info.model(), version.number(), version.histograms});
}

std::vector<StoredTraffic> DriftCounters::Gather(int64_t hour) {
  std::vector<ActiveVersion> busy;
  if (const std::lock_guard lock(active_mutex_); !active_.empty()) busy.swap(active_);
  const std::lock_guard lock(hours_mutex_);
  for (const auto& [name, number, traffic] : busy) {
    HourCounts& page = hours_[{name, number, hour}];
    traffic->Take(page.counts);
    page.is_saved = false;
  }
  std::erase_if(hours_, [hour](const auto& page) {
    return page.second.is_saved && std::get<2>(page.first) < hour - 1;
  });
  std::vector<StoredTraffic> unsaved;
  for (const auto& [key, page] : hours_) {
    if (page.is_saved) continue;
    stored::Traffic message;
    message.mutable_counts()->Assign(page.counts.begin(), page.counts.end());
    unsaved.push_back({std::get<0>(key), std::get<1>(key), std::get<2>(key), message.SerializeAsString()});
  }
  return unsaved;
}

void DriftCounters::Forget(const std::string& name, uint32_t number) {
  const std::scoped_lock lock(active_mutex_, hours_mutex_);
  std::erase_if(active_, [&](const ActiveVersion& version) {
    return version.name == name && version.number == number;
  });
  std::erase_if(hours_, [&](const auto& hour) {
    return std::get<0>(hour.first) == name && std::get<1>(hour.first) == number;
  });
}

absl::Status DriftCounters::Save() {
  ASSIGN_OR_RETURN(const auto saving, LockUnlessCancelled(save_mutex_));
  const int64_t hour = PresentHour();
  const std::vector<StoredTraffic> unsaved = Gather(hour);
  if (unsaved.empty()) return absl::OkStatus();
  RETURN_IF_ERROR(store_.SaveTraffic(replica_, unsaved));
  {
    const std::lock_guard lock(hours_mutex_);
    for (auto& [key, page] : hours_) page.is_saved = true;
  }
  return std::exchange(last_cleanup_hour_, hour) == hour
             ? absl::OkStatus()
             : store_.ForgetTraffic(hour - static_cast<int64_t>(limits::kDriftHours));
}

absl::StatusOr<v1::Drift> DriftCounters::Drift(const Version& version, uint32_t hours) {
  RETURN_IF_ERROR(Save());
  ASSIGN_OR_RETURN(const std::vector<std::string> rows,
                   store_.ReadTraffic(version.info.model(), version.number(), PresentHour() + 1 - hours));
  Counts counts(version.model.statistics.bin_counts_size());
  stored::Traffic message;
  for (const std::string& row : rows) {
    if (!message.ParseFromString(row) || static_cast<size_t>(message.counts_size()) > counts.size()) {
      return Damaged(version.info.model(), version.number(), "the counts of its traffic do not parse");
    }
    AddCounts({message.counts().data(), static_cast<size_t>(message.counts_size())}, counts);
  }
  v1::Drift drift = MeasureDrift(version.model, counts);
  drift.set_version(version.number());
  drift.set_hours(hours);
  return drift;
}

std::optional<v1::Drift> DriftCounters::LocalDrift(const Version& version) const {
  Counts counts;
  const int64_t hour = PresentHour();
  for (const int64_t counted : {hour - 1, hour}) {
    const std::lock_guard lock(hours_mutex_);
    const auto page = hours_.find({version.info.model(), version.number(), counted});
    if (page != hours_.end()) AddCounts(page->second.counts, counts);
  }
  return counts.empty() ? std::nullopt : std::optional(MeasureDrift(version.model, counts));
}

}  // namespace scorenet
