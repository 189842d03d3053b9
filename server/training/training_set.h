#pragma once

#include <optional>
#include <string>
#include <vector>

#include "scorenet/v1/version.pb.h"
#include "server/features/declarations.h"
#include "server/features/labels.h"
#include "server/table/spool.h"
#include "server/training/resources.h"

namespace scorenet {

// The labelled rows of one call, as they arrive. The labels are kept in memory, and the rest in a spool
// whose tables all have the same fields in the same order: those that a model may use.
class TrainingSet {
 public:
  TrainingSet(LabelReader labels, Declarations declarations, const Monitor& monitor);

  absl::Status Add(Table table);

  // Call it once, after the last Add. Training will keep several floats for each of their bits.
  absl::StatusOr<Labelled> FinishLabels(const Resources& resources) {
    return labels_.Finish(resources.memory_bytes / 128);
  }

  const Spool& spool() const { return spool_; }
  const Declarations& declarations() const { return declarations_; }
  bool has_vectors() const { return has_vectors_; }
  size_t unlabelled_rows() const { return labels_.unlabelled_rows(); }
  // The fields that were set aside unread.
  const std::vector<v1::FieldInfo>& left_out() const { return left_out_; }
  // A hash of the rows that does not depend on how they were cut into tables.
  uint64_t fingerprint() const { return fingerprint_; }

 private:
  absl::Status CheckVectors(const Table& table);
  // Why the field is not an input, or "".
  std::string_view ReasonToLeaveOut(const Column& column) const;
  absl::Status KeepInputFields(Table& table);

  LabelReader labels_;
  Declarations declarations_;
  Spool spool_;
  bool has_vectors_ = false;
  uint32_t width_ = 0;
  // One more than the highest index, and where it was.
  uint64_t extent_ = 0;
  std::string extent_place_;
  std::vector<std::string> feature_names_;
  // Without their cells.
  std::vector<Column> fields_;
  std::vector<v1::FieldInfo> left_out_;
  uint64_t fingerprint_ = 0;
};

}  // namespace scorenet
