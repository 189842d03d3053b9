#pragma once

#include <string>
#include <vector>

#include "scorenet/stored/model.pb.h"
#include "scorenet/v1/version.pb.h"
#include "server/base/thread_pool.h"
#include "server/labels/targets.h"
#include "server/table/spool.h"
#include "server/training/typing/declarations.h"

namespace scorenet {

struct FitOptions {
  const Declarations& declarations;
  // Whether outliers in vectors are squashed, which a model that is meant to be linear must not do.
  bool squash = true;
  // The most wide inputs for a field. With 0, all terms go to the first layer.
  size_t max_wide = 0;
  // +1 if the first output rises with the positive class, -1 if it falls.
  int positive_sign = 1;
  stored::WordVectors word_vectors;
  // Of records: the fields that may be inputs, and the ignored ones that may still group the rows.
  std::vector<std::string> fields;
  std::vector<std::string> ignored_ids;
  // Whether a row may stand for several, so that one row is enough to learn a level from.
  bool has_counts = false;
  // To look for a group field by. With none, none is looked for.
  const Targets* targets = nullptr;
};

struct FittedEncoder {
  stored::Encoder encoder;
  std::vector<v1::FieldInfo> fields;
  std::vector<std::string> warnings;
  std::vector<std::string> notes;
  // The field that was found to group the rows, or "".
  std::string group;
};

// Both fit an encoder. No label goes into its inputs, so held-out rows stay unseen.
absl::StatusOr<FittedEncoder> FitRecords(const Spool& spool, FitOptions options, ThreadPool& workers);
absl::StatusOr<FittedEncoder> FitVectors(const Spool& spool, const FitOptions& options);

}  // namespace scorenet
