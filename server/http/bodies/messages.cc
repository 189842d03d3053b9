#include "server/http/bodies/messages.h"

#include <google/protobuf/util/json_util.h>

#include <charconv>
#include <ranges>

#include "server/base/limits.h"
#include "server/http/bodies/json_rows.h"
#include "server/messages/predictions.h"
#include "wire/json.h"
#include "wire/prediction_json.h"

namespace scorenet {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

// Members that are left to protobuf's own JSON parser, which is slow on rows and rounds their integers.
class OtherMembers {
 public:
  void Add(std::string_view name, std::string_view json) {
    AppendJson(name, text_ += text_.empty() ? '{' : ',');
    text_.append(1, ':').append(json);
  }

  absl::Status MergeInto(Message& message) const {
    if (text_.empty()) return absl::OkStatus();
    const std::unique_ptr<Message> parsed(message.New());
    const auto status = google::protobuf::util::JsonStringToMessage(text_ + '}', parsed.get());
    if (!status.ok())
      return Invalid("the request does not fit {}: {}", message.GetDescriptor()->name(),
                     std::string(status.message()).substr(0, 300));
    message.MergeFrom(*parsed);
    return absl::OkStatus();
  }

 private:
  std::string text_;
};

const FieldDescriptor* FieldNamed(const Message& message, std::string_view name) {
  return message.GetDescriptor()->FindFieldByName(std::string(name));
}

// Null unless the field holds rows.
v1::Rows* RowsIn(Message& message, const FieldDescriptor* field) {
  if (field == nullptr || field->message_type() != v1::Rows::descriptor()) return nullptr;
  return static_cast<v1::Rows*>(message.GetReflection()->MutableMessage(&message, field));
}

bool IsFlag(const FieldDescriptor* field) {
  return field != nullptr && field->type() == FieldDescriptor::TYPE_BOOL;
}

bool HasNull(JsonElement json) {
  if (json.is_array()) {
    for (const JsonElement item : simdjson::dom::array(json)) {
      if (HasNull(item)) return true;
    }
  } else if (json.is_object()) {
    for (const auto member : simdjson::dom::object(json)) {
      if (HasNull(member.value)) return true;
    }
  }
  return json.is_null();
}

absl::Status ReadMembers(simdjson::dom::object object, bool had_nan, Message& message) {
  OtherMembers others;
  const bool is_rows = message.GetDescriptor() == v1::Rows::descriptor();
  for (const auto [name, value] : object) {
    if (value.is_null() && !had_nan) continue;
    if (name == "records" || name == "dense") {
      if (v1::Rows* rows =
              is_rows ? static_cast<v1::Rows*>(&message) : RowsIn(message, FieldNamed(message, "rows"))) {
        RETURN_IF_ERROR(name == "records" ? ReadJsonRecords(value, *rows) : ReadJsonVectors(value, *rows));
        continue;
      }
    }
    const FieldDescriptor* field = FieldNamed(message, name);
    if (v1::Rows* rows = value.is_object() ? RowsIn(message, field) : nullptr) {
      RETURN_IF_ERROR(ReadMembers(value, had_nan, *rows));
    } else if (IsFlag(field) && value.is_bool()) {
      message.GetReflection()->SetBool(&message, field, bool{value});
    } else {
      // Here null means the default, which a computation that failed must not choose.
      if (had_nan && HasNull(value)) return Invalid("{} may hold NaN, which only records can", Quoted(name));
      others.Add(name, simdjson::minify(value));
    }
  }
  return others.MergeInto(message);
}

}  // namespace

size_t ParsedJsonBytes(std::string_view body) {
  // A value, however short its text, becomes an entry of the parser's and then a message.
  constexpr size_t kValueBytes = 72;
  size_t values = 0;
  // Counted in a byte, so that the compiler takes a whole vector of characters at a time.
  const auto count = [](std::string_view text) {
    uint8_t found = 0;
    for (const char c : text) found += static_cast<uint8_t>((c == ',') + (c == '[') + (c == '{'));
    return found;
  };
  constexpr size_t kStep = 128;
  std::string_view rest = body;
  for (; rest.size() >= kStep; rest.remove_prefix(kStep)) values += count({rest.data(), kStep});
  values += count(rest);
  return 4 * body.size() + kValueBytes * values;
}

absl::Status ReadJsonRequest(const std::string& body, Message& request) {
  if (body.empty()) return absl::OkStatus();
  return WithJsonObject(body, body.size(), [&](simdjson::dom::object object, bool had_nan) {
    return ReadMembers(object, had_nan, request);
  });
}

absl::Status ReadQuery(std::string_view query, Message& request) {
  OtherMembers members;
  for (const auto part : std::views::split(query, '&')) {
    std::string pair(std::from_range, part);
    if (pair.empty()) continue;
    std::ranges::replace(pair, '+', ' ');
    const size_t equals = std::min(pair.find('='), pair.size());
    const std::string name = PercentDecoded(pair.substr(0, equals));
    const std::string value = PercentDecoded(pair.substr(std::min(equals + 1, pair.size())));
    std::string json;
    IsFlag(FieldNamed(request, name)) && (value == "true" || value == "false") ? void(json = value)
                                                                               : AppendJson(value, json);
    members.Add(name, json);
  }
  return members.MergeInto(request);
}

std::string PercentDecoded(std::string_view text) {
  std::string decoded;
  for (size_t at = 0; at < text.size(); ++at) {
    uint8_t byte = 0;
    const bool is_escape =
        text[at] == '%' && at + 2 < text.size() &&
        std::from_chars(&text[at + 1], &text[at + 2] + 1, byte, 16).ptr == &text[at + 2] + 1;
    decoded += is_escape ? static_cast<char>(byte) : text[at];
    at += is_escape ? 2 : 0;
  }
  return decoded;
}

absl::StatusOr<std::string> PredictionsJson(const v1::PredictResponse& response) {
  constexpr size_t kSampledRows = 32;
  std::string json;
  json.reserve(256);
  json.append(R"({"version": )").append(std::to_string(response.version())).append(R"(, "predictions": [)");
  const PredictionJson writer(response);
  const size_t rows = response.labels_size() + response.label_sets_size();
  for (size_t row = 0; row < rows; ++row) {
    writer.AppendMembers(static_cast<int>(row), json += row == 0 ? "{" : ", {");
    json += '}';
    // The first rows predict the size. Growing by doubling would copy the text, and fault in twice its pages.
    if (row == kSampledRows)
      json.reserve(std::min(json.size() / kSampledRows * rows * 9 / 8, limits::kAnswerBytes));
    if (json.size() > limits::kAnswerBytes) return AnswerTooLarge();
  }
  json += "]}\n";
  return json;
}

}  // namespace scorenet
