#include "server/http/bodies/tensors.h"

#include <fmt/ranges.h>

#include <charconv>
#include <cmath>
#include <cstring>

#include "server/http/bodies/json_object.h"
#include "wire/json.h"

namespace scorenet {
namespace {

using Parameters = google::protobuf::Map<std::string, inference::InferParameter>;

std::string TextIn(JsonElement object, std::string_view name) {
  std::string_view text;
  return std::string(object[name].get(text) == simdjson::SUCCESS ? text : "");
}

void ReadParameters(simdjson::simdjson_result<JsonElement> json, Parameters& parameters) {
  simdjson::dom::object object;
  if (json.get(object) != simdjson::SUCCESS) return;
  for (const auto [name, value] : object) {
    inference::InferParameter& parameter = parameters[std::string(name)];
    if (value.is_bool()) parameter.set_bool_param(bool{value});
    if (value.is_int64()) parameter.set_int64_param(int64_t{value});
    if (value.is_string()) parameter.set_string_param(std::string(std::string_view(value)));
  }
}

bool FlagOr(const Parameters& parameters, const std::string& name, bool otherwise) {
  const auto found = parameters.find(name);
  return found != parameters.end() ? found->second.bool_param() : otherwise;
}

// False if the value does not suit the datatype. Null is a missing value, which whole numbers cannot hold.
bool AddElements(JsonElement value, std::string_view type, inference::InferTensorContents& contents) {
  if (value.is_array()) {
    for (const JsonElement item : simdjson::dom::array(value)) {
      if (!AddElements(item, type, contents)) return false;
    }
  } else if (type == "BYTES" && !value.is_object()) {
    contents.add_bytes_contents(value.is_string() ? std::string(std::string_view(value))
                                : value.is_null() ? ""
                                                  : simdjson::minify(value));
  } else if (type.starts_with("FP") && (value.is_number() || value.is_null())) {
    const double number = value.is_null() ? NAN : double{value};
    type == "FP64" ? contents.add_fp64_contents(number)
                   : contents.add_fp32_contents(static_cast<float>(number));
  } else if (type == "INT64" && value.is_int64()) {
    contents.add_int64_contents(int64_t{value});
  } else if (type == "UINT64" && value.is_uint64()) {
    contents.add_uint64_contents(uint64_t{value});
  } else if (type == "BOOL" && value.is_bool()) {
    contents.add_bool_contents(bool{value});
  } else {
    return false;
  }
  return true;
}

// Takes its bytes, if it has any, off the front of `binary`.
absl::Status ReadInput(JsonElement json, std::string_view& binary, inference::ModelInferRequest& request) {
  inference::InferTensor& tensor = *request.add_inputs();
  std::string& raw = *request.add_raw_input_contents();
  tensor.set_name(TextIn(json, "name"));
  tensor.set_datatype(TextIn(json, "datatype"));
  const auto problem = [&](std::string_view text) {
    return Invalid("tensor {} {}", Quoted(tensor.name()), text);
  };
  simdjson::dom::array shape;
  if (json["shape"].get(shape) != simdjson::SUCCESS) return problem("has no shape");
  for (const JsonElement size : shape) tensor.add_shape(size.is_int64() ? int64_t{size} : -1);

  if (uint64_t size = 0; json["parameters"]["binary_data_size"].get(size) == simdjson::SUCCESS) {
    if (size > binary.size()) return problem("has less binary data than its binary_data_size");
    raw = binary.substr(0, size);
    binary.remove_prefix(size);
    return absl::OkStatus();
  }
  JsonElement data;
  if (json["data"].get(data) != simdjson::SUCCESS) return problem("has no data");
  const std::string declared = tensor.datatype();
  // In JSON an integer has no width.
  if (declared.starts_with("INT")) tensor.set_datatype("INT64");
  if (declared.starts_with("UINT")) tensor.set_datatype("UINT64");
  if (AddElements(data, tensor.datatype(), *tensor.mutable_contents())) return absl::OkStatus();
  return problem(fmt::format("has an element that is not of the datatype {}", Quoted(declared)));
}

absl::Status ReadInferMembers(simdjson::dom::object json, std::string_view binary,
                              inference::ModelInferRequest& request) {
  if (std::string_view id; json["id"].get(id) == simdjson::SUCCESS) request.set_id(std::string(id));
  ReadParameters(json["parameters"], *request.mutable_parameters());
  simdjson::dom::array tensors;
  if (json["inputs"].get(tensors) != simdjson::SUCCESS)
    return Invalid(R"(the body needs "inputs", a list of tensors)");
  for (const JsonElement input : tensors) RETURN_IF_ERROR(ReadInput(input, binary, request));
  if (!binary.empty()) return Invalid("the body has {} bytes after its tensors", binary.size());
  if (json["outputs"].get(tensors) != simdjson::SUCCESS) return absl::OkStatus();
  for (const JsonElement output : tensors) {
    auto& wanted = *request.add_outputs();
    wanted.set_name(TextIn(output, "name"));
    ReadParameters(output["parameters"], *wanted.mutable_parameters());
  }
  return absl::OkStatus();
}

// Leaves the object open.
void AppendTensorHead(const auto& tensor, std::string& out) {
  AppendJson(tensor.name(), out += out.back() == '[' ? R"({"name": )" : R"(, {"name": )");
  fmt::format_to(std::back_inserter(out), R"(, "datatype": "{}", "shape": [{}])", tensor.datatype(),
                 fmt::join(tensor.shape(), ", "));
}

// An output is FP32 or BYTES. Either way an element starts with four bytes: the number, or the length of the
// text.
void AppendData(bool is_text, std::string_view raw, std::string& out) {
  out += R"(, "data": [)";
  for (uint32_t word = 0; !raw.empty(); raw.remove_prefix(sizeof(word) + (is_text ? word : 0))) {
    std::memcpy(&word, raw.data(), sizeof(word));
    if (out.back() != '[') out += ", ";
    is_text ? AppendJson(raw.substr(sizeof(word), word), out) : AppendNumber(std::bit_cast<float>(word), out);
  }
  out += ']';
}

}  // namespace

absl::Status ReadInferRequest(const std::string& body, std::string_view json_length,
                              inference::ModelInferRequest& request) {
  size_t length = body.size();
  if (!json_length.empty() &&
      (std::from_chars(json_length.begin(), json_length.end(), length).ec != std::errc() ||
       length > body.size()))
    return Invalid("{} must be a number of bytes within the body", kJsonLengthHeader);
  return WithJsonObject(body, length, [&](simdjson::dom::object json, bool /*had_nan*/) {
    return ReadInferMembers(json, std::string_view(body).substr(length), request);
  });
}

InferBody WriteInferResponse(const inference::ModelInferRequest& request,
                             const inference::ModelInferResponse& response) {
  InferBody body;
  std::string& json = body.json;
  AppendJson(response.model_name(), json += R"({"model_name": )");
  AppendJson(response.model_version(), json += R"(, "model_version": )");
  AppendJson(response.id(), json += R"(, "id": )");
  json += R"(, "parameters": {)";
  for (const auto& [name, value] : response.parameters()) {
    AppendJson(name, json += json.back() == '{' ? "" : ", ");
    json += ": ";
    value.has_string_param() ? AppendJson(value.string_param(), json)
                             : void(json += std::to_string(value.int64_param()));
  }
  json += R"(}, "outputs": [)";
  const bool all_binary = FlagOr(request.parameters(), "binary_data_output", false);
  for (int i = 0; i < response.outputs_size(); ++i) {
    const std::string& raw = response.raw_output_contents(i);
    AppendTensorHead(response.outputs(i), json);
    if (request.outputs().empty() ? all_binary
                                  : FlagOr(request.outputs(i).parameters(), "binary_data", all_binary)) {
      json += fmt::format(R"(, "parameters": {{"binary_data_size": {}}})", raw.size());
      body.binary += raw;
    } else {
      AppendData(response.outputs(i).datatype() == "BYTES", raw, json);
    }
    json += '}';
  }
  json += "]}";
  return body;
}

std::string MetadataJson(const inference::ModelMetadataResponse& response) {
  std::string json = fmt::format(R"({{"name": "{}", "versions": ["{}"], "platform": "{}")", response.name(),
                                 response.versions(0), response.platform());
  for (const auto* tensors : {&response.inputs(), &response.outputs()}) {
    json += tensors == &response.inputs() ? R"(, "inputs": [)" : R"(], "outputs": [)";
    for (const auto& tensor : *tensors) {
      AppendTensorHead(tensor, json);
      json += '}';
    }
  }
  return json + "]}\n";
}

}  // namespace scorenet
