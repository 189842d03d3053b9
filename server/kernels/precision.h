#pragma once

#include <cstdint>

#include "server/base/matrix.h"

// Conversions between floats and narrower types.
namespace scorenet {

// `halves` need not be aligned. Each rounds to the nearest.
void ToBfloat16(const float* values, size_t count, uint16_t* halves);
void FromBfloat16(const uint16_t* halves, size_t count, float* values);
// Values past 65,504 are clamped.
void ToFloat16(const float* values, size_t count, uint16_t* halves);
void FromFloat16(const uint16_t* halves, size_t count, float* values);

// value = low + step * code
struct RowScale {
  float low;
  float step;
};

// Maps the range of a padded row onto 0 to 255.
RowScale Quantize(const float* values, size_t count, uint8_t* codes);

// For each column of int8 weights, as one row each: weight = step * code, and the sum of its weights.
struct ColumnScales {
  Matrix steps;
  Matrix totals;
};

// Turns one row of int32 sums of products of codes into floats, in place.
void Dequantize(RowScale row, const ColumnScales& columns, float* sums);

}  // namespace scorenet
