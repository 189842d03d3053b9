#pragma once

#include <chrono>

#include "server/store/database.h"

namespace scorenet {

// The store's times are microseconds since the Unix epoch.
inline int64_t MicrosecondsNow() {
  return std::chrono::duration_cast<std::chrono::microseconds>(
             std::chrono::system_clock::now().time_since_epoch())
      .count();
}

// Who makes a change, and what they say of it.
struct Author {
  std::string who;
  std::string note;
};

// As v1::Change describes it.
struct HistoryEntry {
  std::string action;
  uint32_t version = 0;
  std::string what;
  Author author;
  // These two are given by the store. A model's numbers rise.
  int64_t number = 0;
  int64_t time = 0;
};

// Call it in the transaction that it tells of, which must have its turn among changes.
absl::Status AddToHistory(sql::Session& session, std::string_view name, const HistoryEntry& entry);

// The number of the model's last entry, or 0.
absl::StatusOr<int64_t> LastInHistory(sql::Session& session, std::string_view name);

// Newest first.
absl::StatusOr<std::vector<HistoryEntry>> ReadHistory(sql::Session& session, std::string_view name,
                                                      int64_t below, uint32_t limit);

}  // namespace scorenet
