#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace scorenet::cli {

// Writes a file for its owner alone, or standard output for "-". An older file is replaced only by a whole
// new one. Throws Failure.
void WriteFile(const std::string& path, std::string_view bytes);

// The same for bytes that come in pieces. `write` returns false once it has failed.
using Producer = std::function<void(const std::function<bool(std::string_view)>& write)>;
void WriteFile(const std::string& path, const Producer& produce);

}  // namespace scorenet::cli
