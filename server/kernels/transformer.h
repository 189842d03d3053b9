#pragma once

#include "server/base/matrix.h"

// A transformer's SIMD kernels, other than its products. Rows are aligned, and their counts padded.
namespace scorenet {

void AddRow(const float* addend, size_t count, float* values);
void MultiplyRow(const float* factors, size_t count, float* values);
float SumOfSquares(const float* values, size_t count);

// Each matrix is one row.
struct LayerNorm {
  Matrix gains;
  Matrix shifts;
  float epsilon = 0;
};

// Normalises a row in place, and returns 1 / its standard deviation. `standardized` may be null.
float Normalize(const LayerNorm& norm, float* values, float* standardized);
// Turns the gradient of Normalize's output into that of its input.
void NormalizeBackward(const LayerNorm& norm, const float* standardized, float inverse_deviation,
                       float* gradient);

// x * Phi(x) in place, within 1e-6. `slopes` gets the derivative, unless it is null.
void Gelu(size_t count, float* values, float* slopes);

// The softmax of scale * scores, down each column.
void SoftmaxColumns(float scale, Matrix& scores);
// Turns the gradient of SoftmaxColumns' output into that of its input.
void SoftmaxColumnsBackward(float scale, const Matrix& probabilities, Matrix& gradient);

}  // namespace scorenet
