#pragma once

#include <deque>
#include <mutex>

#include "scorenet/rows.h"

namespace scorenet::cli {

// A column's cells as text. It fails on a list or an object.
absl::StatusOr<std::vector<std::string>> TextsOf(const v1::Column& column);

// Passes rows on, and keeps some fields of each message until its answer comes. Thread-safe.
class IdTap : public RowStream {
 public:
  // `rows` must outlive it.
  IdTap(RowStream& rows, std::vector<std::string> fields) : rows_(rows), fields_(std::move(fields)) {}

  absl::StatusOr<bool> Next(v1::Rows& rows) override;
  bool Rewind() override;

  // Those of the oldest message, [rows, fields].
  std::vector<std::string> TakeIds();

 private:
  RowStream& rows_;
  std::vector<std::string> fields_;
  std::mutex mutex_;
  std::deque<std::vector<std::string>> waiting_;
};

}  // namespace scorenet::cli
