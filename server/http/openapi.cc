#include "server/http/openapi.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <google/protobuf/descriptor.pb.h>

#include <nlohmann/json.hpp>

#include "api_files.h"
#include "server/http/routes.h"
#include "server/service/handlers.h"
#include "server/table/unicode.h"

namespace scorenet {
namespace {

using google::protobuf::Descriptor;
using Field = google::protobuf::FieldDescriptor;
using Json = nlohmann::json;

Json Reference(std::string_view name) { return {{"$ref", fmt::format("#/components/schemas/{}", name)}}; }

Json Content(const char* type, Json schema) { return {{type, {{"schema", std::move(schema)}}}}; }

std::string CommentOf(const auto& descriptor) {
  google::protobuf::SourceLocation location;
  if (!descriptor.GetSourceLocation(&location)) return "";
  return std::string(Trim(absl::StrReplaceAll(location.leading_comments, {{"\n", ""}})));
}

class Describer {
 public:
  Describer() {
    google::protobuf::FileDescriptorSet files;
    if (!files.ParseFromString(std::string(kApiDescriptors, sizeof(kApiDescriptors) - 1)))
      throw std::logic_error("the API's descriptors are damaged");
    for (const auto& file : files.file()) pool_.BuildFile(file);
    document_["info"]["version"] = SCORENET_VERSION;
    for (const HttpRoute& route : HttpRoutes()) AddRoute(route);
  }

  std::string Text() const { return document_.dump(1); }

 private:
  void AddRoute(const HttpRoute& route) {
    const auto& method = *pool_.FindMethodByName(DescriptorOf(route.method).full_name());
    const std::string name(method.name());
    Json& operation =
        document_["paths"][std::string(route.path)][absl::AsciiStrToLower(std::string(route.verb))];
    const bool is_second_form = route.path.starts_with("/v2") && route.path.contains("{version}");
    operation["operationId"] = name + (is_second_form ? "OfVersion" : "");
    operation["description"] = CommentOf(method);
    for (const char* placeholder : {"model", "version", "alias"}) {
      if (route.path.contains(fmt::format("{{{}}}", placeholder)))
        operation["parameters"].push_back({{"$ref", fmt::format("#/components/parameters/{}", placeholder)}});
    }
    const Descriptor& request = *method.input_type();
    const bool takes_file = route.method == MethodNamed("ImportModel");
    if (route.verb == "POST") {
      operation["requestBody"] = {
          {"required", true},
          {"content", takes_file ? FileContent() : Content("application/json", SchemaOf(request))}};
    }
    if ((route.verb != "POST" || takes_file) && route.path.starts_with("/v1")) AddQuery(request, operation);
    Json& responses = operation["responses"];
    responses["200"] = {{"description", CommentOf(*method.output_type())},
                        {"content", method.server_streaming()
                                        ? FileContent()
                                        : Content("application/json", SchemaOf(*method.output_type()))}};
    responses["default"] = {{"$ref", "#/components/responses/Error"}};
    if (route.method == MethodNamed("ListDecisions"))
      responses["200"]["content"] = {{"application/jsonl", Json::object()}};
    if (route.method == MethodNamed("ModelReady")) responses["404"] = responses["200"];
    if (route.method == MethodNamed("ModelInfer")) responses["200"]["content"].update(FileContent());
  }

  static Json FileContent() {
    return Content("application/octet-stream", {{"type", "string"}, {"format", "binary"}});
  }

  static bool IsInPath(const Field& field) {
    return field.name() == "model" && field.containing_type()->name().ends_with("Request");
  }

  void AddQuery(const Descriptor& request, Json& operation) {
    for (int i = 0; i < request.field_count(); ++i) {
      const Field& field = *request.field(i);
      if (IsInPath(field) || field.type() == Field::TYPE_BYTES) continue;
      operation["parameters"].push_back({{"name", field.name()},
                                         {"in", "query"},
                                         {"description", CommentOf(field)},
                                         {"schema", ValueSchema(field)}});
    }
  }

  // The base file has the schemas of those whose JSON is not the message's own form.
  Json SchemaOf(const Descriptor& message) {
    const std::string name = fmt::to_string(message.name());
    if (document_["components"]["schemas"].contains(name)) return Reference(name);
    Json& schema = document_["components"]["schemas"][name] = {
        {"type", "object"}, {"description", CommentOf(message)}, {"additionalProperties", false}};
    for (int i = 0; i < message.field_count(); ++i) {
      const Field& field = *message.field(i);
      if (IsInPath(field)) continue;
      Json property = field.is_map()
                          ? Json{{"type", "object"},
                                 {"additionalProperties", ValueSchema(*field.message_type()->map_value())}}
                      : field.is_repeated() ? Json{{"type", "array"}, {"items", ValueSchema(field)}}
                                            : ValueSchema(field);
      property["description"] = CommentOf(field);
      schema["properties"][std::string(field.name())] = property;
    }
    const Field* rows = message.FindFieldByName("rows");
    if (rows != nullptr && rows->message_type() != nullptr)
      schema["properties"].update(
          {{"records",
            {{"type", "array"}, {"items", Reference("Struct")}, {"description", "Short for rows.records."}}},
           {"dense",
            {{"type", "array"},
             {"items", Reference("DenseRow")},
             {"description", "Short for rows.dense."}}}});
    return Reference(name);
  }

  Json ValueSchema(const Field& field) {
    switch (field.cpp_type()) {
      case Field::CPPTYPE_MESSAGE: return SchemaOf(*field.message_type());
      case Field::CPPTYPE_BOOL: return {{"type", "boolean"}};
      case Field::CPPTYPE_FLOAT:
      case Field::CPPTYPE_DOUBLE: return {{"type", "number"}};
      case Field::CPPTYPE_UINT32: return {{"type", "integer"}, {"minimum", 0}, {"maximum", UINT32_MAX}};
      case Field::CPPTYPE_STRING:
        return field.type() == Field::TYPE_BYTES ? Json{{"type", "string"}, {"format", "byte"}}
                                                 : Json{{"type", "string"}};
      case Field::CPPTYPE_ENUM: {
        Json schema = {{"type", "string"}};
        for (int i = 0; i < field.enum_type()->value_count(); ++i)
          schema["enum"].push_back(field.enum_type()->value(i)->name());
        return schema;
      }
      // Protobuf writes 64-bit integers in quotes.
      default: return {{"type", {"string", "integer"}}, {"pattern", "^-?[0-9]+$"}};
    }
  }

  google::protobuf::DescriptorPool pool_;
  Json document_ = Json::parse(kOpenApiBase);
};

}  // namespace

std::string OpenApiDescription() { return Describer().Text(); }

}  // namespace scorenet
