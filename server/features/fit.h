#pragma once

#include <string>
#include <vector>

#include "scorenet/stored/model.pb.h"
#include "scorenet/v1/version.pb.h"
#include "server/base/workers.h"
#include "server/features/declarations.h"
#include "server/table/spool.h"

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
};

struct FittedEncoder {
  stored::Encoder encoder;
  std::vector<v1::FieldInfo> fields;
  std::vector<std::string> warnings;
};

// Both fit an encoder without looking at labels. The tables must agree on their fields, and on their order.
absl::StatusOr<FittedEncoder> FitRecords(const Spool& spool, FitOptions options, Workers& workers);
absl::StatusOr<FittedEncoder> FitVectors(const Spool& spool, const FitOptions& options);

}  // namespace scorenet
