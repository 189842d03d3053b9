#include "server/model/stored_weights.h"

#include "server/base/background.h"
#include "server/base/limits.h"

namespace scorenet {

void SaveMatrix(const Matrix& matrix, StoredFloats& floats) {
  floats.Reserve(static_cast<int>(matrix.rows() * matrix.cols()));
  if (matrix.cols() == matrix.stride()) return floats.Add(matrix.data(), matrix.data(matrix.rows()));
  for (size_t row = 0; row < matrix.rows(); ++row)
    floats.Add(matrix.data(row), matrix.data(row) + matrix.cols());
}

void SaveLayer(const Layer& layer, stored::Layer& saved) {
  SaveMatrix(layer.dense, *saved.mutable_dense());
  SaveMatrix(layer.sparse, *saved.mutable_sparse());
  SaveMatrix(layer.bias, *saved.mutable_bias());
}

bool LoadMatrix(const StoredFloats& floats, size_t rows, size_t cols, Matrix& matrix) {
  if (static_cast<size_t>(floats.size()) != rows * cols) return false;
  matrix.Reserve(rows, cols);
  matrix.Resize(0, cols);
  // In pieces that stay in cache.
  const size_t step = 1 + 16'384 / cols;
  for (size_t first = 0; first < rows; first += step) {
    matrix.Resize(std::min(rows, first + step), cols);
    if (!AllFinite({floats.data() + first * cols, floats.data() + matrix.rows() * cols})) return false;
    for (size_t row = first; row < matrix.rows(); ++row)
      std::copy_n(floats.data() + row * cols, cols, matrix.data(row));
    Yield();
  }
  return true;
}

bool LoadLayer(const stored::Layer& saved, size_t dense, size_t sparse, Layer& layer) {
  const size_t units = saved.bias_size();
  return units > 0 && units <= limits::kUnits && LoadMatrix(saved.dense(), dense, units, layer.dense) &&
         LoadMatrix(saved.sparse(), sparse, units, layer.sparse) &&
         LoadMatrix(saved.bias(), 1, units, layer.bias);
}

}  // namespace scorenet
