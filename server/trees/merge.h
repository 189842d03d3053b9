#pragma once

#include <span>

#include "scorenet/stored/model.pb.h"

namespace scorenet {

// The forest without its tables and trees.
stored::Forest ColumnsOnly(const stored::Forest& forest);

// Adds the tables and trees of `more`, which has the same other columns, with each output's logits times its
// factor.
void AppendTrees(const stored::Forest& more, std::span<const float> factors, stored::Forest& forest);

}  // namespace scorenet
