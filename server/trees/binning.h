#pragma once

#include "server/base/matrix.h"
#include "server/kernels/splitter.h"

namespace scorenet {

// Cuts each column of `values`, in which NaN is missing, at its quantiles. The columns of `first` come before
// them.
BinnedRows BinColumns(const Matrix& values, const BinnedRows& first = {});

}  // namespace scorenet
