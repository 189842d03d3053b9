#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "server/base/thread_pool.h"
#include "server/labels/targets.h"
#include "server/table/spool.h"

// A group field says which rows belong together, as a customer's do. They must be held out together, or a
// model that only recognises the customer would seem to predict.
namespace scorenet {

struct GroupCandidate {
  std::string name;
  // Whether the model reads it. Rows that are equal in all such fields are copies, and say nothing of groups.
  bool is_input = true;
  // Whether it has enough values, some of them repeated, to be worth testing.
  bool may_group = false;
  // Whether it is known to identify what a row is about, so that any repeat makes a group.
  bool is_identifier = false;
  bool is_number = false;
  // Whether so many rows lack it that another field may group them better.
  bool is_partial = false;
};

// The position of the group field, if any: an identifier that recurs, or a field with many small groups whose
// labels agree far more than chance or a smooth effect of the field would explain.
absl::StatusOr<std::optional<size_t>> FindGroupField(const Spool& spool,
                                                     std::span<const GroupCandidate> fields,
                                                     const Targets& targets, ThreadPool& workers);

// For each row, a hash of its group, or 0 if it has none. Unless the field was declared, a value that fills
// many rows is taken for a placeholder, such as "unknown".
absl::StatusOr<std::vector<uint64_t>> ReadGroups(const Spool& spool, const std::string& field,
                                                 bool is_declared);

}  // namespace scorenet
