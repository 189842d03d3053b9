#pragma once

#include <cstdint>
#include <span>

#include "server/base/matrix.h"

namespace scorenet {

enum class Activation { kNone, kRelu, kSigmoid, kTanh };

void Activate(Activation activation, Matrix& values);

// Zeroes each value with probability 1 - keep, and scales the others by 1 / keep. The choice depends on
// the seed and the position alone.
void Dropout(float keep, uint32_t seed, Matrix& values);

// Turns the gradient of `outputs`, which were activated and then went through Dropout(keep), into the
// gradient of the sums before activation.
void Deactivate(Activation activation, float keep, const Matrix& outputs, Matrix& gradient);

// One layer's sums before activation, and its outputs after.
struct Activations {
  Matrix sums;
  Matrix outputs;
};

// DeepLIFT's rescale rule: multiplies each element of `slopes` by the change of its output over the change
// of its sum, both from the one row of `reference`.
void Rescale(const Activations& rows, const Activations& reference, Matrix& slopes);

// Row by row, over at least two columns. The padding becomes zero.
void Softmax(Matrix& values);

// target = target_weight * target + source_weight * source
void Blend(float target_weight, float source_weight, const Matrix& source, Matrix& target);

// sums[0] = the sum of the rows of `values`
void SumRows(const Matrix& values, Matrix& sums);

// How each column of a vector is standardised. Every matrix is one row.
struct Scaling {
  Matrix shift;
  Matrix scale;
  // Values outside these are reported. Their padding must admit any value.
  Matrix low;
  Matrix high;
  // Whether large results are squashed towards kSquashLimit, so that outliers cannot dominate.
  bool squash = false;
};
constexpr float kSquashLimit = 5;
// Unsquashed results stop here, where sums of their products are still far from overflow.
constexpr float kClampLimit = 1e12F;

// Fills `rows` with standardised ones from `source`, which may be their own storage. Rows there are `stride`
// apart, and each is read to its padded length. False if a value lay outside its column's low and high.
bool Standardize(const Scaling& scaling, const float* source, size_t stride, Matrix& rows);

// values[row][k] = slopes[k] * values[row][k] + shifts[k]
void ScaleColumns(std::span<const float> slopes, std::span<const float> shifts, Matrix& values);

// Writes the logistic function of -x and of x, for each x of a single column. Each is accurate where it is
// small, as 1 - p would not be.
void LogisticPairs(const Matrix& logits, float* pairs);

bool AllFinite(std::span<const float> values);

}  // namespace scorenet
