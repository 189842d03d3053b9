#pragma once

#include <array>
#include <string_view>

namespace scorenet {

// The files of a pre-trained encoder that Scorenet reads. With tokenizer.json, the two after it are not
// needed.
constexpr std::array<std::string_view, 5> kEncoderFileNames = {"config.json", "tokenizer.json", "vocab.txt",
                                                               "tokenizer_config.json", "model.safetensors"};

}  // namespace scorenet
