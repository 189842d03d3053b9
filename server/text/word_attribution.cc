#include "server/text/word_attribution.h"

#include <numeric>

namespace scorenet {

void WordAttribution::Start(std::string_view text) {
  tokens_ = tokenizer_.Split(text);
  by_token_.assign(tokens_.size(), 0);
}

void WordAttribution::AddTerms(const Vocabulary& terms, bool rich, const float* effects) {
  const std::span<const uint64_t> keys = finder_.Distinct(tokens_, rich, places_);
  terms.FindAll(keys, [&](size_t i, const Entry* term) {
    if (term == nullptr) return;
    const auto [first, last] = places_[i];
    const uint32_t step = KindOf(keys[i]) == TermKind::kSkipBigram && last - first == 2 ? 2 : 1;
    const uint32_t words = step == 2 ? 2 : last - first + 1;
    const float share = *effects++ / static_cast<float>(words);
    for (uint32_t token = first; token <= last; token += step) by_token_[token] += share;
  });
}

void WordAttribution::AddVectors(const WordVectors& vectors, const float* slopes) {
  embedding_.resize(vectors.length());
  const float scale = vectors.Embed(tokens_, embedding_.data());
  for (size_t i = 0; i < tokens_.size(); ++i) {
    const std::span<const float> vector = vectors.Find(tokens_[i].hash);
    by_token_[i] += scale * std::transform_reduce(vector.begin(), vector.end(), slopes, 0.0F);
  }
}

std::span<const WordEffect> WordAttribution::ByWord() {
  words_.clear();
  seen_.Reset(2 * tokens_.size());
  for (size_t i = 0; i < tokens_.size(); ++i) {
    SeenWord& seen = seen_.SlotOf(tokens_[i].hash);
    if (seen.number == 0) {
      words_.push_back({tokens_[i].text});
      seen = {tokens_[i].hash, static_cast<uint32_t>(words_.size())};
    }
    words_[seen.number - 1].effect += by_token_[i];
  }
  return words_;
}

}  // namespace scorenet
