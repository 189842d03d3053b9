#pragma once

#include "scorenet/stored/model.pb.h"
#include "scorenet/v1/version.pb.h"
#include "server/base/status.h"
#include "server/training/typing/declarations.h"
#include "server/training/typing/field_profile.h"
#include "server/training/typing/type_inference.h"

namespace scorenet {

// Adds a field to the encoder and allocates its inputs, except for text and bag terms. `direction` is its
// monotonic constraint on the first output. Levels with under `min_level_rows` rows share one input.
absl::Status FitField(const FieldProfile& profile, const TypeChoice& typing, const Declaration& declaration,
                      int direction, size_t min_level_rows, stored::Encoder& encoder);

// Fills in the min and max of a field that has knots: a number, a date or a time.
void DescribeRange(const stored::Field& field, v1::FieldInfo& info);

// Each returns the first of `count` new inputs.
uint32_t NewSparseInputs(size_t count, stored::Encoder& encoder);
uint32_t NewWideInputs(size_t count, stored::Encoder& encoder);

}  // namespace scorenet
