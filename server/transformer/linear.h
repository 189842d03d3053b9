#pragma once

#include <absl/functional/function_ref.h>

#include <span>
#include <vector>

#include "server/base/matrix.h"
#include "server/kernels/precision.h"
#include "server/transformer/matmul.h"

namespace scorenet {

// Rows of activations or gradients, in the type that a product reads. In int8 each row has a scale of its
// own, so its result does not depend on the others.
class Operand {
 public:
  // The rows must then all be set.
  void Reshape(Precision precision, size_t rows, size_t cols);
  // `values` is a padded row.
  void SetRow(size_t row, const float* values);
  void Set(Precision precision, const Matrix& values);

  Precision precision() const { return precision_; }
  size_t rows() const { return rows_; }
  size_t stride() const { return stride_; }
  const uint8_t* data(size_t row) const { return bytes_.data() + row * stride_ * BytesOf(precision_); }
  RowScale scale(size_t row) const { return scales_[row]; }

 private:
  Precision precision_ = Precision::kFloat;
  size_t rows_ = 0;
  size_t stride_ = 0;
  Array<uint8_t> bytes_;
  std::vector<RowScale> scales_;
};

// A linear layer's weights, laid out for multiplying. Its const methods are thread-safe.
class PackedWeights {
 public:
  // `weights` is [Padded(outputs), inputs]. The product is then from inputs to outputs.
  void Pack(Precision precision, const Matrix& weights, size_t outputs);
  // The product is then from the outputs' gradient to the inputs'. Not for int8.
  void PackBackward(Precision precision, const Matrix& weights);

  Precision precision() const { return shape_.precision; }
  size_t bytes() const { return packed_.size(); }

  // Calls `finish(row)` for each row of the result, while that is still in cache. At least one spare row
  // follows them.
  void Multiply(const Operand& left, Matrix& result, absl::FunctionRef<void(size_t)> finish) const;

 private:
  MatmulShape shape_{};
  size_t cols_ = 0;
  Array<uint8_t> packed_;
  ColumnScales scales_;
};

// sum[Padded(outputs), inputs] += gradients transposed * inputs, over the rows of all the pairs.
void AddWeightGradient(std::span<const Operand* const> gradients, std::span<const Operand* const> inputs,
                       Matrix& sum);

}  // namespace scorenet
