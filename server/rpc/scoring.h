#pragma once

#include <functional>

#include "server/rpc/backend.h"

namespace scorenet {

// The path that every kind of prediction takes, from a reference and a table to scores.
class Scoring {
 public:
  explicit Scoring(Backend& backend) : backend_(backend) {}

  // Looks the model up without blocking. Returns the pool to go on in, or null if the work is too slight to
  // be worth a change of thread.
  Workers* Prepare(const std::string& reference, size_t rows, bool explains = false);
  // The same, for the version that is already chosen.
  Workers* PoolFor(size_t rows, bool explains) const;

  // Picks the version, unless Prepare has.
  absl::Status Choose(const std::string& reference);

  using Reader = std::function<absl::Status(Table&)>;
  using Writer = std::function<absl::Status(const Table&, const Scores&)>;
  // Scores the table that `read` fills in with the chosen version, in this thread's storage.
  absl::Status Run(const Reader& read, const Writer& write, bool explains = false) const;

  const VersionHandle& version() const { return version_; }

 private:
  Backend& backend_;
  VersionHandle version_;
  bool is_prepared_ = false;
};

absl::Status AnswerTooLarge();

}  // namespace scorenet
