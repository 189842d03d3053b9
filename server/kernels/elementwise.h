#pragma once

#include <cstdint>
#include <span>

#include "server/base/matrix.h"

// SIMD kernels that work element by element or row by row: activations, dropout, softmax and scaling.
namespace scorenet {

enum class Activation { kNone, kRelu, kSigmoid, kTanh };

void Activate(Activation activation, Matrix& values);

// Zeroes each value with probability 1 - keep, and scales the others by 1 / keep. The choice depends on
// the seed and the position alone.
void Dropout(float keep, uint32_t seed, Matrix& values);

// Backpropagates through Dropout(keep) and the activation: turns the gradient of `outputs` into that of the
// pre-activations, in place.
void ActivationBackward(Activation activation, float keep, const Matrix& outputs, Matrix& gradient);

// One layer's pre-activations (`sums`) and activations (`outputs`).
struct Activations {
  Matrix sums;
  Matrix outputs;
};

// DeepLIFT's rescale rule: slopes *= change in output / change in sum, both from the one row of `reference`.
void Rescale(const Activations& rows, const Activations& reference, Matrix& slopes);

// Row by row, over at least two columns. The padding becomes zero.
void Softmax(Matrix& values);

// log(sum(exp(x))) over one row of at least two columns, without overflow. It propagates NaN.
float LogSumExp(const Matrix& values, size_t row);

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
  // Whether results are soft-clipped to within kSoftClipLimit, so that outliers cannot dominate.
  bool squash = false;
};
constexpr float kSoftClipLimit = 5;
// Results are clamped to this, so that sums of their products stay far from overflow.
constexpr float kClampLimit = 1e12F;

// Fills `rows` with standardised ones from `source`, which may be their own storage. Rows there are `stride`
// apart, and each is read to its padded length. False if a value lay outside its column's low and high.
bool Standardize(const Scaling& scaling, const float* source, size_t stride, Matrix& rows);

// values[row][k] = slopes[k] * values[row][k] + shifts[k]
void ScaleColumns(std::span<const float> slopes, std::span<const float> shifts, Matrix& values);

// Writes sigmoid(-x) and sigmoid(x) for each x of a single column, as 1 - p would lose small probabilities.
void LogisticPairs(const Matrix& logits, float* pairs);

bool AllFinite(std::span<const float> values);

}  // namespace scorenet
