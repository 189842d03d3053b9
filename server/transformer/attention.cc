#include "server/transformer/attention.h"

#include <cmath>

#include "server/base/background.h"
#include "server/kernels/dense.h"
#include "server/kernels/transformer.h"

namespace scorenet {
namespace {

// The scores of this many queries against all the keys stay in cache.
constexpr size_t kQueryBlock = 64;

// One head's columns in some rows of a matrix.
struct HeadView {
  const float* data;
  size_t stride;
  size_t rows;
  size_t width;

  HeadView Rows(size_t first, size_t count) const { return {data + first * stride, stride, count, width}; }
  HeadView Shifted(size_t columns) const { return {data + columns, stride, rows, width}; }
  float scale() const { return 1 / std::sqrt(static_cast<float>(width)); }
};

// dots[key][query] = keys[key] . queries[query]. With the queries across the lanes, a softmax needs no sums
// across them.
void Dots(const HeadView& keys, const HeadView& queries, Matrix& dots) {
  thread_local Matrix transposed;
  // A single column would not be padded, so a lone query brings the row after it along.
  transposed.Reshape(queries.width, std::max<size_t>(queries.rows, 2));
  dots.Reshape(keys.rows, transposed.cols());
  TransposeStrided(queries.data, queries.stride, transposed);
  MultiplyStrided({keys.data, keys.stride, 1, transposed.data(), transposed.stride(), dots.data(), keys.rows,
                   keys.width, dots.stride()});
}

enum class Over { kKeys, kQueries };

// Writes `count` rows, each a sum of those of `source`, weighted along one axis of weights[key][query].
void Mix(const Matrix& weights, Over over, const HeadView& source, size_t count, float* target,
         size_t stride) {
  thread_local Matrix mixed;
  mixed.Reshape(count, source.width);
  const size_t row_step = over == Over::kKeys ? 1 : weights.stride();
  const size_t depth_step = over == Over::kKeys ? weights.stride() : 1;
  MultiplyStrided({weights.data(), row_step, depth_step, source.data, source.stride, mixed.data(), count,
                   source.rows, mixed.stride()});
  for (size_t row = 0; row < count; ++row) std::ranges::copy(mixed[row], target + row * stride);
}

// Calls `visit(queries, first_row, first_column)` for each head of each text.
template <typename Visit>
void ForEachHead(std::span<const TokenRow> texts, size_t heads, const Matrix& projections,
                 const Visit& visit) {
  const size_t width = projections.cols() / 3 / heads;
  size_t row = 0;
  for (const TokenRow text : texts) {
    for (size_t column = 0; column < heads * width; column += width) {
      visit(HeadView{projections.data(row) + column, projections.stride(), text.size(), width}, row, column);
      if (text.size() > kQueryBlock) Yield();
    }
    row += text.size();
  }
}

// As Reshape, with the padding zero.
void ReshapePadded(size_t rows, size_t cols, Matrix& matrix) {
  cols == Padded(cols) ? matrix.Reshape(rows, cols) : matrix.SetZero(rows, cols);
}

}  // namespace

void Attend(std::span<const TokenRow> texts, size_t heads, const Matrix& projections, Matrix& context) {
  thread_local Matrix weights;
  const size_t hidden = projections.cols() / 3;
  ReshapePadded(projections.rows(), hidden, context);
  ForEachHead(texts, heads, projections, [&](const HeadView& queries, size_t row, size_t column) {
    for (size_t first = 0; first < queries.rows; first += kQueryBlock) {
      const size_t count = std::min(kQueryBlock, queries.rows - first);
      Dots(queries.Shifted(hidden), queries.Rows(first, count), weights);
      SoftmaxColumns(queries.scale(), weights);
      Mix(weights, Over::kKeys, queries.Shifted(2 * hidden), count, context.data(row + first) + column,
          context.stride());
    }
  });
}

void AttendBackward(std::span<const TokenRow> texts, size_t heads, const Matrix& projections,
                    const Matrix& context_gradient, Matrix& gradient) {
  thread_local Matrix weights;
  thread_local Matrix score_gradient;
  const size_t hidden = projections.cols() / 3;
  ReshapePadded(projections.rows(), projections.cols(), gradient);
  ForEachHead(texts, heads, projections, [&](const HeadView& queries, size_t row, size_t column) {
    const HeadView keys = queries.Shifted(hidden);
    const HeadView upstream{context_gradient.data(row) + column, context_gradient.stride(), queries.rows,
                            queries.width};
    // Computing the weights again is quicker than keeping them.
    Dots(keys, queries, weights);
    SoftmaxColumns(queries.scale(), weights);
    Dots(queries.Shifted(2 * hidden), upstream, score_gradient);
    SoftmaxColumnsBackward(queries.scale(), weights, score_gradient);
    float* const target = gradient.data(row) + column;
    Mix(score_gradient, Over::kKeys, keys, queries.rows, target, gradient.stride());
    Mix(score_gradient, Over::kQueries, queries, queries.rows, target + hidden, gradient.stride());
    Mix(weights, Over::kQueries, upstream, queries.rows, target + 2 * hidden, gradient.stride());
  });
}

}  // namespace scorenet
