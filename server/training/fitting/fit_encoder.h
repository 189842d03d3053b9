#pragma once

#include <string>
#include <vector>

#include "scorenet/stored/model.pb.h"
#include "scorenet/v1/version.pb.h"
#include "server/base/thread_pool.h"
#include "server/labels/targets.h"
#include "server/table/spool.h"
#include "server/training/typing/declarations.h"

// Fits an encoder (types, vocabularies, scaling) to the training rows.
namespace scorenet {

struct FitOptions {
  const Declarations& declarations;
  // Whether outliers in vectors are soft-clipped. That is nonlinear, so a linear model must not do it.
  bool squash = true;
  // The cap on a field's wide inputs (those of the linear models). With 0, all terms feed the network.
  size_t max_wide = 0;
  // +1 if the first output rises with the positive class, -1 if it falls.
  int positive_sign = 1;
  stored::WordVectors word_vectors;
  // For records: the candidate input fields, and the ignored ones that may still be the group field.
  std::vector<std::string> fields;
  std::vector<std::string> ignored_ids;
  // Whether weights may be frequency counts, so that a level seen in one row gets its own input.
  bool has_counts = false;
  // The labels, used only to detect a group field. Null turns detection off.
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

// The inputs never depend on the labels, so no label leaks into held-out rows.
absl::StatusOr<FittedEncoder> FitRecords(const Spool& spool, FitOptions options, ThreadPool& workers);
absl::StatusOr<FittedEncoder> FitVectors(const Spool& spool, const FitOptions& options);

}  // namespace scorenet
