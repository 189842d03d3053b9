#pragma once

#include "server/base/matrix.h"
#include "server/kernels/splitter.h"

namespace scorenet {

// SIMD kernels for a round of gradient boosting. Unless it says otherwise, a matrix is [rows, outputs].

// Writes each row's GradientSums for log loss. Its gradients are those of `answers` less `probabilities`,
// projected on the two rows of `sketch`.
void SketchGradients(const Matrix& probabilities, const Matrix& answers, std::span<const float> weights,
                     const Matrix& sketch, GradientSums* sums);

// Writes one row of the matrices' stride: rate * gradient / (hessian + l2) over `rows`, for each output.
void NewtonStep(const Matrix& probabilities, const Matrix& answers, std::span<const float> weights,
                std::span<const uint32_t> rows, float rate, float l2, float* step);

// Adds `step`, one row of the matrix's stride, to each of `rows`.
void AddToRows(const float* step, std::span<const uint32_t> rows, Matrix& logits);

}  // namespace scorenet
