#pragma once

#include <string>
#include <string_view>

namespace scorenet::cli {

// Appends a CSV cell that a spreadsheet shows as it is, and never runs as a formula.
void AppendCsv(std::string_view text, std::string& out);

}  // namespace scorenet::cli
