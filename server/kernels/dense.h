#pragma once

#include "server/base/matrix.h"
#include "server/kernels/elementwise.h"

// Dense matrix products. Sums run in a fixed order, so a row's result is bit-identical in any batch.
namespace scorenet {

// c[rows, width] = activation(a[rows, depth] * b[depth, width] + bias), where `a` has any layout. The width
// is padded, or 1.
struct Product {
  const float* a;
  size_t a_row_step;
  size_t a_depth_step;
  const float* b;
  size_t b_stride;
  float* c;
  size_t rows;
  size_t depth;
  size_t width;
  const float* bias = nullptr;
  Activation activation = Activation::kNone;
};
void MultiplyStrided(const Product& product);

// outputs[rows, n] = activation(inputs[rows, k] * weights[k, n] + bias[1, n]). A null bias is zero.
void Multiply(const Matrix& inputs, const Matrix& weights, const Matrix* bias, Activation activation,
              Matrix& outputs);

// product[k, n] = inputs[rows, k] transposed * gradient[rows, n]
void MultiplyTransposed(const Matrix& inputs, const Matrix& gradient, Matrix& product);

// From `source`, whose rows are `stride` apart. `target` must have its shape already.
void TransposeStrided(const float* source, size_t stride, Matrix& target);

inline void Transpose(const Matrix& source, Matrix& target) {
  target.Resize(source.cols(), source.rows());
  TransposeStrided(source.data(), source.stride(), target);
}

}  // namespace scorenet
