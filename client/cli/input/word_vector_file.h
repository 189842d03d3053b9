#pragma once

#include "input/input_file.h"
#include "scorenet/v1/rows.pb.h"

namespace scorenet::cli {

// Word vectors in word2vec's text or binary format, or GloVe's. Throws Failure.
class WordVectorFile {
 public:
  // Reads at most `limit` words; the files list the commonest first.
  WordVectorFile(const std::string& path, size_t limit);

  // Fills an empty message, or returns false at the end.
  bool Next(v1::WordVectors& vectors);

 private:
  bool ReadText(v1::WordVectors& vectors);
  bool ReadBinary(v1::WordVectors& vectors);

  InputFile file_;
  size_t limit_;
  // What the header promises, or 0.
  size_t promised_ = 0;
  size_t length_ = 0;
  bool is_binary_ = false;
  size_t read_ = 0;
};

}  // namespace scorenet::cli
