#pragma once

#include <algorithm>
#include <nlohmann/json.hpp>
#include <string_view>

#include "server/base/limits.h"
#include "server/base/status.h"

namespace scorenet {

// Calls `read` with the JSON of an encoder's file. What does not parse, or lacks what `read` looks for, is an
// error that names the file.
template <typename Read>
absl::Status ReadJsonFile(std::string_view name, std::string_view text, const Read& read) {
  // A parsed value takes about 100 bytes.
  const size_t values = std::ranges::count_if(text, [](char c) { return c == ',' || c == '[' || c == '{'; });
  if (text.size() > limits::kEncoderTextBytes || values > 4 * limits::kSubwords)
    return Exhausted("the encoder's {} is too large", name);
  try {
    return read(nlohmann::json::parse(text));
  } catch (const nlohmann::json::exception& error) {
    const std::string_view cause = error.what();
    return Invalid("the encoder's {} is damaged: {}", name, Quoted(cause.substr(cause.find(' ') + 1)));
  }
}

}  // namespace scorenet
