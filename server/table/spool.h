#pragma once

#include <cstdio>
#include <functional>
#include <memory>

#include "server/base/job_monitor.h"
#include "server/base/status.h"
#include "server/table/binding.h"

namespace scorenet {

// Spills tables to an unlinked temporary file, so that training can read them several times without holding
// them in memory. Not thread-safe.
class Spool {
 public:
  // Reading stops once the monitor, which must outlive this, is cancelled.
  explicit Spool(const JobMonitor& monitor) : monitor_(monitor) {}

  // Add every table before the first ForEach.
  absl::Status Add(const Table& table);

  // Leaves out the rows at these positions, which ascend. Call it at most once, after the last Add.
  void Drop(std::vector<uint32_t> rows) { dropped_ = std::move(rows); }

  absl::Status ForEach(const std::function<absl::Status(const Table&)>& visit) const;

  // The same, with the cells of each of the binder's fields.
  absl::Status ForEach(const FieldBinder& binder,
                       const std::function<void(const Table&, std::span<const FieldCells>)>& visit) const;

  // Of the file.
  size_t bytes() const { return bytes_; }
  size_t rows() const { return rows_ - dropped_.size(); }

 private:
  struct Close {
    void operator()(FILE* file) const { static_cast<void>(std::fclose(file)); }
  };

  const JobMonitor& monitor_;
  std::unique_ptr<FILE, Close> file_;
  size_t tables_ = 0;
  size_t rows_ = 0;
  size_t bytes_ = 0;
  std::vector<uint32_t> dropped_;
};

}  // namespace scorenet
