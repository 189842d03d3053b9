#include "output/escape.h"

#include <algorithm>

namespace scorenet::cli {
namespace {

bool IsFormula(std::string_view text) {
  const size_t first = text.find_first_not_of(' ');
  if (first == std::string_view::npos || !std::string_view("=+-@\t\r\n").contains(text[first])) return false;
  // A class such as -1 or +1 is just a number.
  const bool is_signed = text[first] == '+' || text[first] == '-';
  return !is_signed || text.find_first_not_of("0123456789.", first + 1) != std::string_view::npos;
}

}  // namespace

void AppendCsv(std::string_view text, std::string& out) {
  // Some spreadsheets split at semicolons and tabs too.
  const bool needs_quotes = std::ranges::any_of(
      text, [](char c) { return c == ',' || c == '"' || c == ';' || (c >= '\t' && c <= '\r'); });
  if (needs_quotes) out += '"';
  if (IsFormula(text)) out += '\'';
  if (!needs_quotes) {
    out += text;
    return;
  }
  for (const char c : text) out.append(c == '"' ? 2 : 1, c);
  out += '"';
}

}  // namespace scorenet::cli
