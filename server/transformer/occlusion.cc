#include "server/transformer/occlusion.h"

#include <cmath>

#include "server/base/row_range.h"

namespace scorenet {
namespace {

std::vector<RowRange> SpansOf(TokenRow tokens, const Subwords* subwords) {
  const auto starts_word = [&](const Entry& token) {
    return token.value != kSpecialToken && subwords != nullptr && subwords->StartsWord(token.index);
  };
  const size_t words = std::ranges::count_if(tokens, starts_word);
  std::vector<RowRange> spans;
  for (size_t i = 1, word = 0; i < tokens.size(); ++i) {
    if (tokens[i].value == kSpecialToken) continue;
    // True for kMaxOccludedSpans of the words, evenly spread, or for all if they are fewer.
    const bool starts_span = starts_word(tokens[i]) && word++ * kMaxOccludedSpans % words < kMaxOccludedSpans;
    if (starts_span || tokens[i - 1].value == kSpecialToken) spans.push_back({i, i});
    ++spans.back().end;
  }
  return spans;
}

// Words back each other up, so their drops do not add up to the total. This multiplies the gains by t and the
// losses by 1 / t, with the t that makes them do so. No sign changes, except that of a drop near 0.
void ScaleToTotal(double total, std::span<float> drops) {
  constexpr double kFloor = 1e-4;
  const auto gain = [](double drop) { return std::max(drop, 0.0) + kFloor; };
  double gains = 0;
  double losses = 0;
  for (const float drop : drops) {
    gains += gain(drop);
    losses += gain(-drop);
  }
  const double root = std::sqrt(total * total + 4 * gains * losses);
  const double t = total >= 0 ? (total + root) / (2 * gains) : 2 * losses / (root - total);
  for (float& drop : drops) drop = static_cast<float>(gain(drop) * t - gain(-drop) / t);
}

}  // namespace

void AttributeByOcclusion(TokenRow tokens, const Subwords* subwords, TextScorer score, float* effects) {
  const std::vector<RowRange> spans = SpansOf(tokens, subwords);
  if (spans.empty()) return;
  SparseRows variants;
  variants.AddRow(tokens);
  for (size_t i = 0; i < spans.size() && spans.size() > 1; ++i) {
    variants.Append(tokens.first(spans[i].begin));
    variants.AddRow(tokens.subspan(spans[i].end));
  }
  const std::vector<float> scores = score(RowsOf(variants));
  std::vector<float> drops(spans.size());
  for (size_t i = 1; i < scores.size(); ++i) drops[i - 1] = scores[0] - scores[i];
  ScaleToTotal(scores[0], drops);
  for (size_t i = 0; i < spans.size(); ++i)
    std::fill_n(effects + spans[i].begin, spans[i].size(), drops[i] / static_cast<float>(spans[i].size()));
}

}  // namespace scorenet
