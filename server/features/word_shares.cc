#include "server/features/word_shares.h"

#include <bit>
#include <numeric>

namespace scorenet {

void WordShares::Start(std::string_view text) {
  tokens_ = tokenizer_.Split(text);
  by_token_.assign(tokens_.size(), 0);
}

void WordShares::AddTerms(const Vocabulary& terms, bool rich, const float* effects) {
  const std::span<const uint64_t> keys = finder_.Distinct(tokens_, rich, places_);
  terms.FindAll(keys, [&](size_t i, const Entry* term) {
    if (term == nullptr) return;
    const auto [first, last] = places_[i];
    const uint32_t step = KindOf(keys[i]) == TermKind::kGappedPair && last - first == 2 ? 2 : 1;
    const uint32_t words = step == 2 ? 2 : last - first + 1;
    const float share = *effects++ / static_cast<float>(words);
    for (uint32_t token = first; token <= last; token += step) by_token_[token] += share;
  });
}

void WordShares::AddVectors(const WordVectors& vectors, const float* slopes) {
  embedding_.resize(vectors.length());
  const float scale = vectors.Embed(tokens_, embedding_.data());
  for (size_t i = 0; i < tokens_.size(); ++i) {
    const std::span<const float> vector = vectors.Find(tokens_[i].hash);
    by_token_[i] += scale * std::transform_reduce(vector.begin(), vector.end(), slopes, 0.0F);
  }
}

std::span<const WordEffect> WordShares::ByWord() {
  words_.clear();
  word_of_token_.resize(tokens_.size());
  first_seen_.assign(std::bit_ceil(4 * tokens_.size()), 0);
  const size_t mask = first_seen_.size() - 1;
  for (uint32_t i = 0; i < tokens_.size(); ++i) {
    size_t at = tokens_[i].hash & mask;
    while (first_seen_[at] != 0 && tokens_[first_seen_[at] - 1].hash != tokens_[i].hash) at = (at + 1) & mask;
    if (first_seen_[at] == 0) {
      first_seen_[at] = i + 1;
      word_of_token_[i] = words_.size();
      words_.push_back({tokens_[i].text});
    }
    words_[word_of_token_[first_seen_[at] - 1]].effect += by_token_[i];
  }
  return words_;
}

}  // namespace scorenet
