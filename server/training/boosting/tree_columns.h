#pragma once

#include <vector>

#include "scorenet/stored/model.pb.h"
#include "server/labels/targets.h"
#include "server/trees/columns.h"

namespace scorenet {

// The columns that trees get from a model's encoder.
struct TreeColumns {
  enum class Kind {
    // Split on as it is.
    kOrdered,
    // The same, and in its own unit, so that it can be part of a ratio.
    kAmount,
    // A level's number, of use only through a CodeTable.
    kCategory,
  };

  // With no tables or trees.
  stored::Forest forest;
  std::vector<Kind> kinds;
};

// Text gives none. Nor does a constrained field, so that its constraint holds.
TreeColumns ChooseTreeColumns(const stored::Encoder& encoder, size_t outputs);

// Those of an earlier forest, so that new trees can join it.
TreeColumns InheritTreeColumns(const stored::Encoder& encoder, const stored::Forest& forest);

// Whether rows with the very same value share errors that a smooth effect of the column left, as with a
// postcode. `residuals` has, for each row of `values`, an outcome less its held-out probability.
bool BehavesLikeCode(const Matrix& values, size_t column, std::span<const float> residuals);

// Fits the table of one column to the rows `training`, and writes its columns for every row into `encoded`,
// from `first` on. A training row's are fitted without its own inner fold, so that they do not give its label
// away.
stored::CodeTable FitCodeTable(const Matrix& values, size_t column, const Targets& targets,
                               std::span<const uint32_t> training, size_t first, Matrix& encoded);
size_t CodeTableWidth(const Targets& targets);

}  // namespace scorenet
