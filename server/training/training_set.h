#pragma once

#include <string>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "scorenet/v1/version.pb.h"
#include "server/labels/label_reader.h"
#include "server/table/spool.h"
#include "server/training/stacking/training_data.h"
#include "server/training/typing/declarations.h"
#include "server/training/typing/field_catalog.h"

namespace scorenet {

// Collects the labelled rows of one call. Labels stay in memory; columns that may be useful go to a spool.
class TrainingSet {
 public:
  TrainingSet(LabelReader labels, Declarations declarations, const JobMonitor& monitor);

  absl::Status Add(Table table);

  // Call it once, after the last Add. It bounds the label flags, as training needs several floats for each.
  absl::StatusOr<LabelledRows> FinishLabels(const Resources& resources);

  struct Fields {
    std::vector<std::string> inputs;
    // Ignored fields that are named like identifiers, and so may still group the rows.
    std::vector<std::string> ignored_ids;
    // Each with its reason.
    std::vector<v1::FieldInfo> left_out;
  };
  absl::StatusOr<Fields> ListFields() const;

  // Fails if `given` names a field that no row has.
  absl::Status CheckNames(const v1::Settings& given) const;

  const Spool& spool() const { return spool_; }
  const Declarations& declarations() const { return declarations_; }
  bool has_vectors() const { return has_vectors_; }
  // A hash of the rows that does not depend on how they were cut into tables.
  uint64_t fingerprint() const { return fingerprint_; }

 private:
  absl::Status CheckVectors(const Table& table);
  absl::Status NoteColumns(const Table& table);
  // Why the field is not an input, or "".
  std::string_view ReasonToLeaveOut(const std::string& name) const;
  bool IsSpooled(const Column& column) const;

  LabelReader labels_;
  Declarations declarations_;
  Spool spool_;
  bool has_vectors_ = false;
  uint32_t width_ = 0;
  // One more than the highest sparse index, and the row that had it, for errors.
  uint64_t extent_ = 0;
  std::string extent_place_;
  std::vector<std::string> feature_names_;
  FieldCatalog catalog_;
  // The folded names of the fields that hold labels or weights.
  absl::flat_hash_set<std::string> label_keys_;
  uint64_t fingerprint_ = 0;
};

}  // namespace scorenet
