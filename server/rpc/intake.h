#pragma once

#include "server/rpc/making.h"
#include "server/training/training_set.h"

namespace scorenet {

// The labelled rows of a Train or an Update, as they arrive.
class Intake {
 public:
  // The settings say where the labels are. With no classes, the rows give them.
  static absl::StatusOr<std::unique_ptr<Intake>> Open(Making& making, const v1::Settings& settings,
                                                      const Classes& classes);

  Intake(Making& making, const v1::Settings& settings, const Classes& classes, Declarations declarations);

  absl::Status Add(const v1::Rows& rows, const v1::Rows& validation);
  // Call it after the last Add.
  absl::Status Close() const;

  TrainingJob Job(const v1::Settings& settings) { return {settings, rows_, validation_}; }
  TrainingSet& rows() { return rows_; }

 private:
  Making& making_;
  TrainingSet rows_;
  Spool validation_;
};

}  // namespace scorenet
