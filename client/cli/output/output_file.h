#pragma once

#include <string>
#include <string_view>

namespace scorenet::cli {

// Writes a file for its owner alone, or standard output for "-". An older file is replaced only by a whole
// new one. Throws Failure.
void WriteFile(const std::string& path, std::string_view bytes);

}  // namespace scorenet::cli
