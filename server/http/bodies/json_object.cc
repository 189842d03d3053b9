#include "server/http/bodies/json_object.h"

#include "server/base/limits.h"
#include "wire/json.h"

namespace scorenet {

absl::Status WithJsonObject(const std::string& body, size_t length,
                            const std::function<absl::Status(simdjson::dom::object, bool had_nan)>& read) {
  std::string_view text(body.data(), length);
  if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
  // A parser keeps the storage of the largest text that it has read.
  thread_local simdjson::dom::parser reused;
  simdjson::dom::parser own;
  simdjson::dom::parser& parser = text.size() <= limits::kSmallMessageBytes ? reused : own;
  if (parser.max_depth() != limits::kJsonDepth &&
      parser.allocate(text.size(), limits::kJsonDepth) != simdjson::SUCCESS)
    return Exhausted("there is no memory for this request");
  JsonElement root;
  const bool needs_copy = body.capacity() - length < simdjson::SIMDJSON_PADDING;
  simdjson::error_code error = parser.parse(text.data(), text.size(), needs_copy).get(root);
  const bool had_nan = error != simdjson::SUCCESS && text.contains("NaN");
  if (had_nan) error = parser.parse(WithNullForNan(text)).get(root);
  if (error == simdjson::DEPTH_ERROR)
    return Invalid("the body is nested more than {} deep", limits::kJsonDepth);
  if (error == simdjson::NUMBER_ERROR)
    return Invalid("the body has a malformed number, or one beyond 64 bits; send that as text");
  if (error != simdjson::SUCCESS) return Invalid("the body is not JSON: {}", simdjson::error_message(error));
  return root.is_object() ? read(root.get_object().value_unsafe(), had_nan)
                          : Invalid("the body must be a JSON object");
}

}  // namespace scorenet
