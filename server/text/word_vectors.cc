#include "server/text/word_vectors.h"

#include <algorithm>
#include <cmath>

#include "server/base/limits.h"
#include "server/kernels/elementwise.h"

namespace scorenet {
namespace {

// Returns the factor.
float ScaleToLength(double length, std::span<float> vector) {
  double squares = 0;
  for (const float value : vector) squares += static_cast<double>(value) * value;
  const double scale = squares > 0 ? length / std::sqrt(squares) : 0;
  for (float& value : vector) value = static_cast<float>(value * scale);
  return static_cast<float>(scale);
}

}  // namespace

absl::Status WordVectorsBuilder::Add(std::string_view word, std::span<const float> vector) {
  if (vector.empty() || vector.size() > limits::kWordVectorLength) {
    return Invalid("a word vector needs 1 to {} elements; that of {} has {}", limits::kWordVectorLength,
                   Quoted(word), vector.size());
  }
  if (vectors_.length() == 0) vectors_.set_length(vector.size());
  if (vector.size() != vectors_.length()) {
    return Invalid("the vector of {} has {} elements, and earlier ones {}", Quoted(word), vector.size(),
                   vectors_.length());
  }
  if (!AllFinite(vector)) return Invalid("the vector of {} holds NaN or infinity", Quoted(word));
  if (vectors_.values_size() * sizeof(float) > limits::kModelBytes / 2) {
    return Exhausted("word vectors may take {} MB; send only the commonest words",
                     limits::kModelBytes / 2 / limits::kMegabyte);
  }
  const std::vector<Token>& tokens = tokenizer_.Split(word.substr(0, limits::kLabelBytes));
  if (tokens.size() != 1 || !tokens[0].is_word || !keys_.insert(tokens[0].hash).second)
    return absl::OkStatus();
  vectors_.add_keys(tokens[0].hash);
  vectors_.mutable_values()->Add(vector.begin(), vector.end());
  return absl::OkStatus();
}

stored::WordVectors WordVectorsBuilder::Finish() {
  const size_t length = vectors_.length();
  const size_t words = vectors_.keys_size();
  const auto vector = [&](size_t word) {
    return std::span(vectors_.mutable_values()->mutable_data() + word * length, length);
  };
  // Centre the vectors: their common mean says nothing about a text, yet would dominate their sum.
  std::vector<double> mean(length);
  for (size_t word = 0; word < words; ++word) {
    ScaleToLength(1, vector(word));
    for (size_t i = 0; i < length; ++i) mean[i] += vector(word)[i] / static_cast<double>(words);
  }
  for (size_t word = 0; word < words; ++word) {
    for (size_t i = 0; i < length; ++i) vector(word)[i] -= static_cast<float>(mean[i]);
    ScaleToLength(1, vector(word));
  }
  return std::move(vectors_);
}

WordVectors::WordVectors(const stored::WordVectors& vectors)
    : vectors_(vectors), positions_(std::span(vectors.keys().data(), vectors.keys_size())) {}

std::span<const float> WordVectors::Find(uint64_t hash) const {
  const Entry* entry = positions_.Find(hash);
  return entry == nullptr ? std::span<const float>()
                          : std::span(vectors_.values().data() + entry->index * length(), length());
}

float WordVectors::Embed(std::span<const Token> tokens, float* embedding) const {
  std::fill_n(embedding, length(), 0.0F);
  for (const Token& token : tokens) {
    const std::span<const float> vector = Find(token.hash);
    std::transform(vector.begin(), vector.end(), embedding, embedding, std::plus());
  }
  // About the L2 norm of a row of a dozen standardised fields.
  constexpr double kLength = 4;
  return ScaleToLength(kLength, {embedding, length()});
}

}  // namespace scorenet
