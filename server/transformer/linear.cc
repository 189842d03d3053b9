#include "server/transformer/linear.h"

#include <cmath>
#include <cstring>

#include "server/base/background.h"

namespace scorenet {
namespace {

// Products run on a multiple of kRowStep rows, and at most kMaxRows, whose results then fit the L2 cache.
constexpr size_t kRowStep = 2;
constexpr size_t kMaxRows = 64;
// Without VNNI, two products of bytes are added in 16 bits. With 7-bit weights that cannot overflow, so every
// CPU gives the same sums.
constexpr float kMaxWeightCode = 63;

size_t RoundUp(size_t value, size_t step) { return (value + step - 1) / step * step; }

// Joins the operands' rows, and adds rows of zeros up to `rows`.
void Concatenate(std::span<const Operand* const> operands, size_t rows, Array<uint8_t>& joined) {
  joined.clear();
  for (const Operand* operand : operands)
    Append(std::span(operand->data(0), operand->data(operand->rows())), joined);
  const size_t used = joined.size();
  joined.resize(rows * operands[0]->stride() * BytesOf(operands[0]->precision()));
  std::memset(joined.data() + used, 0, joined.size() - used);
}

}  // namespace

void Operand::Reshape(Precision precision, size_t rows, size_t cols) {
  precision_ = precision;
  rows_ = rows;
  stride_ = Padded(cols);
  const size_t row_bytes = stride_ * BytesOf(precision);
  bytes_.resize(std::max(bytes_.size(), RoundUp(rows, kRowStep) * row_bytes));
  std::memset(bytes_.data() + rows * row_bytes, 0, (RoundUp(rows, kRowStep) - rows) * row_bytes);
  scales_.resize(rows);
}

void Operand::SetRow(size_t row, const float* values) {
  uint8_t* bytes = bytes_.data() + row * stride_ * BytesOf(precision_);
  switch (precision_) {
    case Precision::kFloat: std::memcpy(bytes, values, stride_ * sizeof(float)); return;
    case Precision::kBfloat16: return ToBfloat16(values, stride_, reinterpret_cast<uint16_t*>(bytes));
    case Precision::kInt8: scales_[row] = Quantize(values, stride_, bytes);
  }
}

void Operand::Set(Precision precision, const Matrix& values) {
  Reshape(precision, values.rows(), values.cols());
  for (size_t row = 0; row < rows_; ++row) SetRow(row, values.data(row));
}

void PackedWeights::Pack(Precision precision, const Matrix& weights, size_t outputs) {
  shape_ = {precision, 0, weights.stride(), weights.rows()};
  cols_ = outputs;
  if (precision != Precision::kInt8)
    return PackRight(shape_, weights.data(), /*is_transposed=*/true, packed_);
  scales_ = {Matrix(1, outputs), Matrix(1, outputs)};
  std::vector<int8_t> codes(weights.size());
  for (size_t k = 0; k < outputs; ++k) {
    float largest = 1e-20F;
    for (const float weight : weights[k]) largest = std::max(largest, std::abs(weight));
    const float step = scales_.steps[0][k] = largest / kMaxWeightCode;
    int total = 0;
    for (size_t i = 0; i < weights.cols(); ++i)
      total += codes[k * weights.stride() + i] = static_cast<int8_t>(std::lrint(weights[k][i] / step));
    scales_.totals[0][k] = step * static_cast<float>(total);
  }
  PackRight(shape_, codes.data(), /*is_transposed=*/true, packed_);
}

void PackedWeights::PackBackward(Precision precision, const Matrix& weights) {
  shape_ = {precision, 0, weights.rows(), weights.stride()};
  cols_ = weights.cols();
  PackRight(shape_, weights.data(), /*is_transposed=*/false, packed_);
}

void PackedWeights::Multiply(const Operand& left, Matrix& result,
                             absl::FunctionRef<void(size_t)> finish) const {
  const size_t rows = left.rows();
  result.Reshape(rows + kRowStep, cols_);
  result.Reshape(rows, cols_);
  MatmulShape shape = shape_;
  for (size_t first = 0; first < rows; first += shape.rows) {
    // Even blocks, as a last one of few rows would be slow.
    const size_t blocks = (rows - first + kMaxRows - 1) / kMaxRows;
    shape.rows = RoundUp((rows - first + blocks - 1) / blocks, kRowStep);
    MultiplyPacked(shape, left.data(first), packed_.data(), result.data(first));
    for (size_t row = first; row < std::min(rows, first + shape.rows); ++row) {
      if (shape.precision == Precision::kInt8) Dequantize(left.scale(row), scales_, result.data(row));
      finish(row);
    }
    Yield();
  }
}

void AddWeightGradient(std::span<const Operand* const> gradients, std::span<const Operand* const> inputs,
                       Matrix& sum) {
  thread_local Array<uint8_t> left;
  thread_local Array<uint8_t> right;
  size_t rows = 0;
  for (const Operand* operand : inputs) rows += operand->rows();
  rows = RoundUp(rows, 32);
  Concatenate(gradients, rows, left);
  Concatenate(inputs, rows, right);
  AddTransposedProduct({inputs[0]->precision(), sum.rows(), rows, sum.stride()}, left.data(), right.data(),
                       sum.data());
}

}  // namespace scorenet
