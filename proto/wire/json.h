#pragma once

#include <google/protobuf/message.h>

#include <string>
#include <string_view>

// The JSON that the command line and the HTTP port have in common.
namespace scorenet {

void AppendJson(std::string_view text, std::string& out);

// The shortest spelling that reads back as the same float.
void AppendNumber(float number, std::string& out);

// On one line, with the names of the .proto files, and with zeros and empty lists too. It throws if a time is
// out of range.
std::string ToJson(const google::protobuf::Message& message);

// Python writes a missing number as a bare NaN, which is not JSON.
std::string WithNullForNan(std::string_view text);

}  // namespace scorenet
