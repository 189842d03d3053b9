#pragma once

#include <vector>

#include "server/subwords/subwords.h"
#include "server/text/ngrams.h"
#include "server/text/word_vectors.h"

namespace scorenet {

// What one word of a text adds to a score.
struct WordEffect {
  // Valid until the thread's next text.
  std::string_view word;
  float effect = 0;
};

// What a transformer's tokens of one text add to a score.
struct SubwordEffects {
  const Subwords* subwords = nullptr;
  // One for each that was kept.
  std::span<const float> effects;
};

// Attributes the effects of a text's inputs to its words. It owns scratch space, so keep one for each thread.
class WordAttribution {
 public:
  void Start(std::string_view text);
  // `effects` has one value for each of the text's terms found in `terms`. A term's words share it equally.
  void AddTerms(const Vocabulary& terms, bool rich, const float* effects);
  // `slopes` is the score's change per unit of each element of the text's embedding (see WordVectors::Embed).
  void AddVectors(const WordVectors& vectors, const float* slopes);
  // `text` is as for Start. A subword's effect goes to the word that holds its middle.
  void AddSubwords(std::string_view text, const SubwordEffects& kept);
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
