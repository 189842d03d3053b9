#pragma once

#include <span>
#include <string_view>

#include "absl/container/flat_hash_set.h"
#include "scorenet/stored/model.pb.h"
#include "server/base/status.h"
#include "server/text/tokenizer.h"
#include "server/text/vocabulary.h"

namespace scorenet {

// Gathers the word vectors that a caller sends.
class WordVectorsBuilder {
 public:
  // Of words that are equal after Fold, the first is kept. Phrases, which no token could match, are dropped.
  absl::Status Add(std::string_view word, std::span<const float> vector);

  bool empty() const { return vectors_.keys().empty(); }
  stored::WordVectors Finish();

 private:
  stored::WordVectors vectors_;
  absl::flat_hash_set<uint64_t> keys_;
  Tokenizer tokenizer_;
};

// Stored word vectors, for look-up. They must outlive this.
class WordVectors {
 public:
  explicit WordVectors(const stored::WordVectors& vectors);

  size_t length() const { return vectors_.length(); }

  // Empty for a word that has none.
  std::span<const float> Find(uint64_t hash) const;

  // Writes the sum of the words' vectors, scaled to a fixed length, and returns the scale factor.
  float Embed(std::span<const Token> tokens, float* embedding) const;

 private:
  const stored::WordVectors& vectors_;
  Vocabulary positions_;
};

}  // namespace scorenet
