#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace scorenet {

struct Token {
  // Folded.
  std::string_view text;
  uint64_t hash;
  // As opposed to a punctuation mark. An emoji is a word.
  bool is_word;
};

// Splits text into words, punctuation marks and, for emoji and for scripts without spaces, single
// characters. It owns the scratch space, so keep one for each thread.
class Tokenizer {
 public:
  // Valid until the next call. `text` must be UTF-8.
  const std::vector<Token>& Split(std::string_view text);

 private:
  std::string folded_;
  std::vector<Token> tokens_;
};

// Roughly, the words that a reader would count: a code such as AB-12/X is one.
size_t CountWords(std::string_view text);

}  // namespace scorenet
