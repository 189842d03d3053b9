#pragma once

#include <vector>

#include "server/features/field_encoder.h"
#include "server/features/ngrams.h"
#include "server/features/word_vectors.h"

namespace scorenet {

// Shares the effects of a text's inputs out among its words. It owns the scratch space, so keep one for each
// thread.
class WordShares {
 public:
  void Start(std::string_view text);
  // There is an effect for each of the text's terms that is among `terms`. Its words get equal shares.
  void AddTerms(const Vocabulary& terms, bool rich, const float* effects);
  // `slopes` are those of the inputs that hold the mean of the words' vectors.
  void AddVectors(const WordVectors& vectors, const float* slopes);
  // Each distinct word once, in the order of the text.
  std::span<const WordEffect> ByWord();

 private:
  Tokenizer tokenizer_;
  TermFinder finder_;
  std::span<const Token> tokens_;
  std::vector<TermFinder::Place> places_;
  std::vector<float> by_token_;
  std::vector<float> embedding_;
  // An open-addressed table of positions in tokens_, from 1.
  std::vector<uint32_t> first_seen_;
  std::vector<uint32_t> word_of_token_;
  std::vector<WordEffect> words_;
};

}  // namespace scorenet
