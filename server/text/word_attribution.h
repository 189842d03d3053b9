#pragma once

#include <vector>

#include "server/text/ngrams.h"
#include "server/text/word_vectors.h"

namespace scorenet {

// What one word of a text adds to a score.
struct WordEffect {
  // Valid until the thread's next text.
  std::string_view word;
  float effect = 0;
};

// Shares the effects of a text's inputs out among its words. It owns the scratch space, so keep one for each
// thread.
class WordAttribution {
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
  struct SeenWord {
    uint64_t key;
    // Its position in `words_`, counting from 1.
    uint32_t number;

    uint32_t occupancy() const { return number; }
  };
  HashTable<SeenWord> seen_;
  std::vector<WordEffect> words_;
};

}  // namespace scorenet
