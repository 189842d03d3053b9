#pragma once

#include <string_view>

#include "scorenet/stored/transformer.pb.h"
#include "server/base/status.h"

// Reads a tokeniser from Hugging Face's files. Neither function sets max_tokens, or checks that the result is
// consistent. `config` is tokenizer_config.json, and may be empty.
namespace scorenet {

absl::Status ReadTokenizerJson(std::string_view text, std::string_view config, stored::Subwords& subwords);

// The older form of WordPiece: vocab.txt.
absl::Status ReadVocabularyText(std::string_view vocabulary, std::string_view config,
                                stored::Subwords& subwords);

}  // namespace scorenet
