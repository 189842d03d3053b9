#pragma once

#include <deque>
#include <mutex>

#include "scorenet/rows.h"

namespace scorenet::cli {

// Passes rows on, and keeps one field of each message until its answer comes. Thread-safe.
class IdTap : public RowStream {
 public:
  // With no field it keeps nothing. `rows` must outlive it.
  IdTap(RowStream& rows, std::string field) : rows_(rows), field_(std::move(field)) {}

  absl::StatusOr<bool> Next(v1::Rows& rows) override;
  bool Rewind() override;

  // Those of the oldest message.
  std::vector<std::string> TakeIds();

 private:
  RowStream& rows_;
  std::string field_;
  std::mutex mutex_;
  std::deque<std::vector<std::string>> waiting_;
};

}  // namespace scorenet::cli
