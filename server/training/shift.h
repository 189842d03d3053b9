#pragma once

#include "server/training/aggregates.h"
#include "server/training/learn.h"

namespace scorenet {

// An Update's rows may be corrections, which a model must not generalise from, or a sample of a changed
// world, which it must. These tell the two apart. `outputs` are the old model's on the new rows.

// False where the rows are too few, of one class, or picked for being the model's mistakes.
bool CouldShowShift(const stored::Statistics& statistics, const Targets& targets, const OutputMeans& outputs);

// Whether following the rows does clearly better on held-out ones than a correction does. Other class rates
// count only if the rows were not picked by their class.
bool ShowsShift(const stored::Statistics& statistics, const Targets& targets, const OutputMeans& outputs,
                const Learned& corrected, const Learned& followed);

}  // namespace scorenet
