#pragma once

#include <string>
#include <string_view>

#include "scorenet/stored/transformer.pb.h"

// Prepares text as the `tokenizers` package does. In the result, only ASCII spaces separate words.
namespace scorenet {

// BERT's normaliser and pre-tokeniser: also puts spaces around each punctuation mark.
std::string NormalizeForWordPiece(const stored::Subwords& rules, std::string_view text);

// SentencePiece's, with the rules of its precompiled character map.
std::string NormalizeForUnigram(const stored::Subwords& rules, std::string_view text);

}  // namespace scorenet
