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

void WordAttribution::AddSubwords(std::string_view text, const SubwordEffects& kept) {
  if (tokens_.empty()) return;
  // For each subword, the position of its word. The two tokenisers normalise differently, so they are lined
  // up anew in each chunk, by the share of its length.
  std::vector<size_t> owners;
  Tokenizer tokenizer;
  std::vector<uint32_t> ids;
  size_t words_before = 0;
  ForEachChunk(text, [&](std::string_view chunk) {
    const std::vector<Token>& words = tokenizer.Split(chunk);
    ids.clear();
    kept.subwords->Split(chunk, ids);
    size_t word_bytes = 0;
    size_t subword_bytes = 0;
    for (const Token& word : words) word_bytes += word.text.size();
    for (const uint32_t id : ids) subword_bytes += kept.subwords->LengthOf(id);
    size_t word = 0;
    size_t word_start = 0;
    size_t start = 0;
    for (const uint32_t id : ids) {
      const size_t middle =
          (2 * start + kept.subwords->LengthOf(id)) * word_bytes / std::max<size_t>(2 * subword_bytes, 1);
      while (word + 1 < words.size() && word_start + words[word].text.size() <= middle)
        word_start += words[word++].text.size();
      owners.push_back(std::min(words_before + word, tokens_.size() - 1));
      start += kept.subwords->LengthOf(id);
    }
    words_before += words.size();
  });
  for (size_t i = 0; i < kept.effects.size(); ++i)
    by_token_[owners[KeptPosition(i, kept.effects.size(), owners.size())]] += kept.effects[i];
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
