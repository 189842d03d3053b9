#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>

#include "server/base/array.h"

// oneDNN's matrix products, each on the calling thread alone. Code is generated for each new shape, so
// callers round their sizes to keep those few.
namespace scorenet {

// The type of a product's operands. Its sums are floats or, for int8, int32.
enum class Precision { kFloat, kBfloat16, kInt8 };

constexpr size_t BytesOf(Precision precision) {
  return precision == Precision::kFloat ? 4 : precision == Precision::kBfloat16 ? 2 : 1;
}

// bfloat16 if this CPU multiplies it natively, else float.
Precision FastestTrainingPrecision();

// sums[rows, width] = left[rows, depth] * right[depth, width]
struct MatmulShape {
  Precision precision;
  size_t rows;
  size_t depth;
  size_t width;

  auto operator<=>(const MatmulShape&) const = default;
};

// Lays a right operand out for any number of rows. `plain` is floats or, for int8, signed bytes: [depth,
// width] or, if `is_transposed`, [width, depth].
void PackRight(MatmulShape shape, const void* plain, bool is_transposed, Array<uint8_t>& packed);

// For int8, `left` is unsigned bytes.
void MultiplyPacked(const MatmulShape& shape, const void* left, const void* packed_right, void* sums);

// Adds to the sums. `left` is [depth, rows], and `right` is [depth, width].
void AddTransposedProduct(const MatmulShape& shape, const void* left, const void* right, float* sums);

}  // namespace scorenet
