#pragma once

#include <span>

#include "server/base/matrix.h"
#include "server/subwords/subwords.h"

// Multi-head self-attention within each text. The texts' tokens lie end to end, with no padding. A head is
// read to its padded width, so each matrix that is read needs a spare row after its last.
namespace scorenet {

// `projections` is [tokens, 3 * hidden]: the queries, keys and values. `context` becomes [tokens, hidden].
void Attend(std::span<const TokenRow> texts, size_t heads, const Matrix& projections, Matrix& context);

// From the gradient of `context` to that of `projections`.
void AttendBackward(std::span<const TokenRow> texts, size_t heads, const Matrix& projections,
                    const Matrix& context_gradient, Matrix& gradient);

}  // namespace scorenet
