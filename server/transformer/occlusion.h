#pragma once

#include <absl/functional/function_ref.h>

#include <vector>

#include "server/subwords/subwords.h"

namespace scorenet {

// Each row is scored once more for each span, of which it has about this many at most.
constexpr size_t kMaxOccludedSpans = 32;

// Gives a score for each text, which is 0 for one that has only special tokens.
using TextScorer = absl::FunctionRef<std::vector<float>(std::span<const TokenRow>)>;

// Splits a row's score among its tokens, by how far it falls when each span of them is left out. A span is a
// word, or a few words in a long row; without `subwords`, a whole field. The effects add up to the score.
void AttributeByOcclusion(TokenRow tokens, const Subwords* subwords, TextScorer score, float* effects);

}  // namespace scorenet
