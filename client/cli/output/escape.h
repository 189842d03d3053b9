#pragma once

#include <google/protobuf/message.h>

#include <string>
#include <string_view>

namespace scorenet::cli {

// Appends a CSV cell that a spreadsheet shows as it is, and never runs as a formula.
void AppendCsv(std::string_view text, std::string& out);

void AppendJson(std::string_view text, std::string& out);

// The shortest spelling that reads back as the same float.
void AppendNumber(float number, std::string& out);

// On one line, with the names of the .proto files, and with zeros and empty lists too.
std::string ToJson(const google::protobuf::Message& message);

}  // namespace scorenet::cli
