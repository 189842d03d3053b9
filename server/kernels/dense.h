#pragma once

#include "server/base/matrix.h"
#include "server/kernels/elementwise.h"

// Dense matrix products. Sums run in a fixed order, so a row's result is bit-identical in any batch.
namespace scorenet {

// outputs[rows, n] = activation(inputs[rows, k] * weights[k, n] + bias[1, n]). A null bias is zero.
void Multiply(const Matrix& inputs, const Matrix& weights, const Matrix* bias, Activation activation,
              Matrix& outputs);

// product[k, n] = inputs[rows, k] transposed * gradient[rows, n]
void MultiplyTransposed(const Matrix& inputs, const Matrix& gradient, Matrix& product);

void Transpose(const Matrix& source, Matrix& target);

}  // namespace scorenet
