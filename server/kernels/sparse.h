#pragma once

#include <span>

#include "server/base/matrix.h"
#include "server/kernels/elementwise.h"

// Products of sparse rows with a dense weight matrix: Gather for the forward pass, Scatter for the backward.
namespace scorenet {

// outputs[r] = activation(start[r] + the sum of value * weights[index] over inputs[r]). A `start` of one
// row, a bias, serves every row; it may also be `outputs` itself.
void Gather(const SparseRows& inputs, const Matrix& weights, const Matrix& start, Activation activation,
            Matrix& outputs);

// effects[e] += value * (weights[index] . slopes[r]), for entry number e of `inputs`, which is in row r.
void AddEffects(const SparseRows& inputs, const Matrix& weights, const Matrix& slopes, float* effects);

// weights[index] += value * steps[r], for each entry of each row r of `inputs`.
void Scatter(const SparseRows& inputs, const Matrix& steps, Matrix& weights);

// The same for one row, where `sums` and `step` are padded like a row of `weights`.
void GatherRow(std::span<const Entry> row, const Matrix& weights, float* sums);
void ScatterRow(std::span<const Entry> row, const float* step, Matrix& weights);

// weights[index] += value * gains[index] * step
void ScatterRow(std::span<const Entry> row, const float* step, const Matrix& gains, Matrix& weights);

}  // namespace scorenet
