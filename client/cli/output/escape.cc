#include "output/escape.h"

#include <google/protobuf/util/json_util.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <nlohmann/json.hpp>

#include "failure.h"

namespace scorenet::cli {
namespace {

bool IsFormula(std::string_view text) {
  const size_t first = text.find_first_not_of(' ');
  if (first == std::string_view::npos || !std::string_view("=+-@\t\r\n").contains(text[first])) return false;
  // A class such as -1 or +1 is just a number.
  const bool is_signed = text[first] == '+' || text[first] == '-';
  return !is_signed || text.find_first_not_of("0123456789.", first + 1) != std::string_view::npos;
}

// Protocol Buffers renamed this option.
template <typename Options>
void PrintDefaults(Options& options) {
  if constexpr (requires { options.always_print_fields_with_no_presence; }) {
    options.always_print_fields_with_no_presence = true;
  } else {
    options.always_print_primitive_fields = true;
  }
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

void AppendJson(std::string_view text, std::string& out) {
  if (std::ranges::all_of(text, [](char c) { return c >= ' ' && c < 0x7f && c != '"' && c != '\\'; })) {
    out.append(1, '"').append(text).append(1, '"');
  } else {
    out += nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  }
}

void AppendNumber(float number, std::string& out) {
  std::array<char, 24> text{};
  out.append(text.data(), std::to_chars(text.data(), text.data() + text.size(), number).ptr - text.data());
}

std::string ToJson(const google::protobuf::Message& message) {
  google::protobuf::util::JsonPrintOptions options;
  options.preserve_proto_field_names = true;
  PrintDefaults(options);
  std::string json;
  if (!google::protobuf::util::MessageToJsonString(message, &json, options).ok())
    throw Failure("the answer cannot be written as JSON");
  return json;
}

}  // namespace scorenet::cli
